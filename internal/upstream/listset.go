package upstream

import (
	"github.com/ambit-gate/ambit/internal/wire"
	"github.com/ambit-gate/ambit/rawjson"
)

// A listSet is a set of the lists whose changes a server can report.
type listSet uint8

const allLists listSet = 1<<len(listNames) - 1

var listNames = [...]string{"tools", "prompts", "resources"}

// listsWhere returns the lists whose names pass a test.
func listsWhere(test func(name string) bool) (set listSet) {
	for i, name := range listNames {
		if test(name) {
			set |= 1 << i
		}
	}
	return set
}

func (s listSet) names() (names []string) {
	for i, name := range listNames {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

func changeMethod(list string) string { return "notifications/" + list + "/list_changed" }

func changeFilter(list string) string { return list + "ListChanged" }

func listNotified(method string) listSet {
	return listsWhere(func(name string) bool { return method == changeMethod(name) })
}

func (l *link) changingLists() listSet {
	return listsWhere(func(name string) bool { return l.offers(name, "listChanged") })
}

func splitFilter(filter rawjson.Object) (lists listSet, rest rawjson.Object) {
	rest = filter
	for _, name := range listNames {
		rest = rest.Without(changeFilter(name))
	}
	return listsWhere(func(name string) bool { return filter.True(changeFilter(name)) }), rest
}

func (s listSet) filter() rawjson.Object {
	filter := rawjson.Object{}
	for _, name := range s.names() {
		filter = filter.With(changeFilter(name), []byte("true"))
	}
	return filter
}

func (s listSet) notifications() (messages []*wire.Message) {
	for _, name := range s.names() {
		messages = append(messages, &wire.Message{Method: changeMethod(name)})
	}
	return messages
}

package pattern_test

import (
	"testing"

	"github.com/ambit-gate/ambit/internal/pattern"
	"github.com/ambit-gate/ambit/internal/testkit"
)

func TestRespelledURIDoesNotFallToAWiderKey(t *testing.T) {
	table, err := pattern.NewTable(map[string]string{"*": "any", "file:///pay/*": "pay", "crm://ceo": "ceo", "crm://list": "list", "crm://list*": "page"})
	testkit.NoError(t, err)
	for uri, want := range map[string]string{
		"file:///pay/a": "pay", "file:///pay/My%20File?v=2": "pay", "crm://ceo": "ceo", "file:///payroll": "any", "crm://ceo/notes": "any", "crm://list?page=2": "page",
		"file:///%70ay/a": "", "FILE:///pay/a": "", "file:////pay/a": "", "file://localhost/pay/a": "", `file:///pay\a`: "", " file:///pay/a": "",
		"crm://CEO": "", "crm://ceo/": "", "crm://ceo?x=1": "", "crm://ceo#x": "", "crm://c\teo": "",
	} {
		if got, ok := table.LookupURI(uri); got != want || ok != (want != "") {
			t.Errorf("%q: got %q, %v; want %q", uri, got, ok, want)
		}
	}
}

package scope

import "slices"

// Names lists each tool, pattern, category and action that the scope mentions.
func (s *Scope) Names() []string {
	names := slices.Concat(s.allow, s.deny)
	for _, e := range s.entries {
		names = append(append(append(names, e.name), e.after...), e.neverAfter...)
	}
	for _, o := range s.origins {
		names = append(names, o.tool)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Silent reports whether the scope allows nothing only because it has neither tools nor allow.
func (s *Scope) Silent() bool { return s.doc.Get("tools") == nil && s.allow == nil }

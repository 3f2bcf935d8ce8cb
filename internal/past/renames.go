package past

import "slices"

func (r *Record) takeName(name string) {
	if name == "" || slices.Index(r.Names, name) == 0 {
		return
	}
	if r.Names != nil {
		r.RenamedAt = r.Serial + 1
	}
	others := slices.DeleteFunc(slices.Clone(r.Names), func(former string) bool { return former == name })
	r.Names = append([]string{name}, others...)
}

// FormerNames lists the component's names under which the state may still have a child, the latest first. Once a rename has
// finished, that is only a child that it left to delete, and that an edit takes back.
func (h History) FormerNames(isTakenBack bool) []string {
	if h.Receipt.Serial < h.Record.RenamedAt || isTakenBack && !h.Finished() {
		return slices.Clone(h.Record.Names)
	}
	return nil
}

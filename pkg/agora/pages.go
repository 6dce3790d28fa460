package agora

// AllPages joins the pages of a list. Without an error, the answer is never nil.
func AllPages[T any](fetch func(Page) ([]T, Optional, error)) ([]T, error) {
	all := []T{}
	for page := (Page{}); ; {
		items, next, err := fetch(page)
		if err != nil {
			return nil, err
		}
		if all = append(all, items...); next == "" {
			return all, nil
		}
		page.Cursor = string(next)
	}
}

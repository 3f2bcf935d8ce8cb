// Package lookup is what the readers of Kubernetes and of AWS have in common: each fact is read once, and a fact that
// cannot be read says why.
package lookup

// Denied is the error of a read that the caller has no permission for.
type Denied struct {
	// Permission is an IAM action, or a Kubernetes verb and resource.
	Permission string
}

func (d *Denied) Error() string { return "missing permission: " + d.Permission }

// Cache remembers answers and failures alike. Its zero value is ready, for one goroutine.
type Cache[T any] struct {
	answers map[string]answer[T]
}

type answer[T any] struct {
	value T
	err   error
}

// Get calls read the first time that it sees the key.
func (c *Cache[T]) Get(key string, read func() (T, error)) (T, error) {
	known, found := c.answers[key]
	if !found {
		known.value, known.err = read()
		if c.answers == nil {
			c.answers = map[string]answer[T]{}
		}
		c.answers[key] = known
	}
	return known.value, known.err
}

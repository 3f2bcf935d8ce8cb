// Package lookup reads facts from AWS through the component's own AWS provider, so that region and credentials are
// those of its resources. Its result types name only fields that pulumi-aws v6 and v7 agree on.
package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"golang.org/x/sync/errgroup"
)

const parallelLookups = 8

// ErrNotFound says that AWS answered, and has no such resource. Any other error leaves the fact unread.
var ErrNotFound = errors.New("not found")

// notFoundText is all that reaches a component of the provider's error.
var notFoundText = regexp.MustCompile(`(?i)couldn't find resource|no matching|empty result|NotFound|NoSuchEntity|not found|does not exist|returned no results`)

// deniedText comes first: KMS also says "does not exist" when it denies access.
var deniedText = regexp.MustCompile(`AccessDenied|not authorized`)

// Cache shares answers, and calls in flight, among the components of one deployment.
type Cache struct{ calls sync.Map }

// AWS makes lookups for one component.
type AWS struct {
	ctx      *pulumi.Context
	parent   pulumi.Resource
	provider string
	cache    *Cache
}

// New returns lookups through the parent's provider. provider tells providers apart in the cache.
func New(ctx *pulumi.Context, parent pulumi.Resource, provider string, cache *Cache) AWS {
	return AWS{ctx, parent, provider, cache}
}

// Fresh returns lookups that see what has changed since another component asked.
func (a AWS) Fresh() AWS {
	a.cache = &Cache{}
	return a
}

type args = map[string]any

func invoke[T any](a AWS, token string, arguments args) (T, error) {
	call, _ := a.cache.calls.LoadOrStore(fmt.Sprint(a.provider, token, arguments), sync.OnceValues(func() (T, error) {
		var result T
		err := a.ctx.Invoke(token, arguments, &result, pulumi.Parent(a.parent))
		if err != nil && notFoundText.MatchString(err.Error()) && !deniedText.MatchString(err.Error()) {
			err = fmt.Errorf("%w: %w", ErrNotFound, err)
		}
		return result, err
	}))
	return call.(func() (T, error))()
}

// ids calls a list function, which unlike a single lookup logs no error when it finds nothing.
func ids(a AWS, token string, filters ...args) ([]string, error) {
	result, err := invoke[struct {
		IDs []string `pulumi:"ids"`
	}](a, token, args{"filters": filters})
	return result.IDs, err
}

func filter(name string, values ...string) args { return args{"name": name, "values": values} }

// each looks all the keys up side by side.
func each[T any](keys []string, get func(string) (T, error)) ([]T, error) {
	results := make([]T, len(keys))
	var group errgroup.Group
	group.SetLimit(parallelLookups)
	for i, key := range keys {
		group.Go(func() (err error) {
			results[i], err = get(key)
			return err
		})
	}
	return results, group.Wait()
}

// Region returns the provider's region, or "" in a preview that does not know the provider's settings.
func (a AWS) Region() (string, error) {
	result, err := invoke[struct {
		Region string `pulumi:"region"`
		// pulumi-aws v6 has only this, which v7 deprecates.
		ID string `pulumi:"id"`
	}](a, "aws:index/getRegion:getRegion", args{})
	return cmp.Or(result.Region, result.ID), err
}

// Account returns the provider's account, which any caller may ask for.
func (a AWS) Account() (string, error) {
	result, err := invoke[struct {
		ID string `pulumi:"accountId"`
	}](a, "aws:index/getCallerIdentity:getCallerIdentity", args{})
	return result.ID, err
}

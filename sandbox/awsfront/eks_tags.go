package awsfront

import (
	"maps"
	"net/http"
)

// ownTags returns a map that can be written to, also for nil.
func ownTags(tags map[string]string) map[string]string {
	return maps.Collect(maps.All(tags))
}

// serveEKSTags keeps the tags of add-ons and associations, and leaves the rest to moto.
func (f *Front) serveEKSTags(r *request) (*response, error) {
	tags := f.eksTags(r.id())
	if tags == nil {
		return f.forward(r)
	}
	if r.http.Method == http.MethodPost {
		var in struct{ Tags map[string]string }
		if err := r.decode(&in); err != nil {
			return nil, err
		}
		maps.Copy(tags, in.Tags)
	}
	for _, key := range r.params["tagKeys"] {
		delete(tags, key)
	}
	return reply(object{"tags": tags})
}

func (f *Front) eksTags(resourceARN string) map[string]string {
	for _, c := range f.clusters {
		for _, a := range c.addons {
			if a.ARN == resourceARN {
				return a.Tags
			}
		}
		for _, a := range c.associations {
			if a.ARN == resourceARN {
				return a.Tags
			}
		}
	}
	return nil
}

package awsfront

import (
	"maps"
	"strconv"
)

// SetPageSize caps the pages of the EFS lists, whatever the client asks for. Zero removes the cap.
func (f *Front) SetPageSize(size int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.pageSize = size
}

// listing names the fields of one paged EFS action.
type listing struct {
	items, limit, token, nextToken string
	defaultSize                    int
}

var (
	fileSystemListing  = listing{"FileSystems", "MaxItems", "Marker", "NextMarker", 100}
	mountTargetListing = listing{"MountTargets", "MaxItems", "Marker", "NextMarker", 10}
	accessPointListing = listing{"AccessPoints", "MaxResults", "NextToken", "NextToken", 100}
)

// page gets the whole list from moto, whose own paging is partial, and answers with one page of amended items.
func (f *Front) page(r *request, list listing, amend func(object)) (*response, error) {
	size, err := numberParam(r, list.limit, list.defaultSize)
	if err != nil {
		return nil, err
	}
	if f.pageSize > 0 {
		size = min(size, f.pageSize)
	}
	start, err := numberParam(r, list.token, 0)
	if err != nil {
		return nil, err
	}
	query := maps.Clone(r.params)
	query.Del(list.token)
	query.Set(list.limit, "1000000")
	var all map[string][]object
	if err := f.ask(r, "GET", r.http.URL.Path+"?"+query.Encode(), &all); err != nil {
		return nil, err
	}

	items := all[list.items]
	items = items[min(start, len(items)):]
	answer := object{}
	if len(items) > size {
		items = items[:size]
		answer[list.nextToken] = strconv.Itoa(start + size)
	}
	for _, item := range items {
		amend(item)
	}
	answer[list.items] = items
	return reply(answer)
}

func numberParam(r *request, name string, absent int) (int, error) {
	if !r.params.Has(name) {
		return absent, nil
	}
	number, err := strconv.Atoi(r.params.Get(name))
	if err != nil || number < 1 {
		return 0, badRequest("Invalid %s: %q", name, r.params.Get(name))
	}
	return number, nil
}

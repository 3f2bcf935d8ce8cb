package awsfront

import (
	"cmp"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws/arn"
)

type association struct {
	ID                 string            `json:"associationId"`
	ARN                string            `json:"associationArn"`
	Cluster            string            `json:"clusterName"`
	Namespace          string            `json:"namespace"`
	ServiceAccount     string            `json:"serviceAccount"`
	RoleARN            string            `json:"roleArn"`
	OwnerARN           string            `json:"ownerArn,omitempty"`
	DisableSessionTags bool              `json:"disableSessionTags"`
	CreatedAt          int64             `json:"createdAt"`
	ModifiedAt         int64             `json:"modifiedAt"`
	Tags               map[string]string `json:"tags"`
}

func checkRoleARN(role string) error {
	if parsed, err := arn.Parse(role); err != nil || !strings.HasPrefix(parsed.Resource, "role/") {
		return invalidParameter("The parameter roleArn is not a role's ARN: %q", role)
	}
	return nil
}

func (c *cluster) associate(r *request, a *association) error {
	if err := checkRoleARN(a.RoleARN); err != nil {
		return err
	}
	for _, other := range c.associations {
		if other.Namespace == a.Namespace && other.ServiceAccount == a.ServiceAccount {
			return alreadyExists("Association already exists: %s", other.ID)
		}
	}
	a.ID = "a-" + strings.ToLower(rand.Text()[:17])
	a.ARN = r.arn("podidentityassociation/" + c.name + "/" + a.ID)
	a.Cluster, a.Tags = c.name, ownTags(a.Tags)
	a.CreatedAt, a.ModifiedAt = epochSeconds(), epochSeconds()
	c.associations[a.ID] = a
	return nil
}

// Associated reports whether a cluster has a Pod Identity association for the service account.
func (f *Front) Associated(namespace, serviceAccount string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range f.clusters {
		for _, a := range c.associations {
			if a.Namespace == namespace && a.ServiceAccount == serviceAccount {
				return true
			}
		}
	}
	return false
}

func (c *cluster) findAssociation(id string) (*association, error) {
	if found, ok := c.associations[id]; ok {
		return found, nil
	}
	return nil, notFound("The association %s was not found.", id)
}

func createAssociation(r *request, c *cluster) (*response, error) {
	var created association
	if err := r.decode(&created); err != nil {
		return nil, err
	}
	if err := c.associate(r, &created); err != nil {
		return nil, err
	}
	r.ResourceID = created.ID
	return reply(object{"association": created})
}

func describeAssociation(r *request, c *cluster) (*response, error) {
	a, err := c.findAssociation(r.id())
	if err != nil {
		return nil, err
	}
	return reply(object{"association": a})
}

func updateAssociation(r *request, c *cluster) (*response, error) {
	a, err := c.findAssociation(r.id())
	if err != nil {
		return nil, err
	}
	in := association{RoleARN: a.RoleARN, DisableSessionTags: a.DisableSessionTags}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	if err := checkRoleARN(in.RoleARN); err != nil {
		return nil, err
	}
	a.RoleARN, a.DisableSessionTags, a.ModifiedAt = in.RoleARN, in.DisableSessionTags, epochSeconds()
	return reply(object{"association": a})
}

func deleteAssociation(r *request, c *cluster) (*response, error) {
	answer, err := describeAssociation(r, c)
	delete(c.associations, r.id())
	return answer, err
}

func listAssociations(r *request, c *cluster) (*response, error) {
	matching := []*association{}
	for _, id := range slices.Sorted(maps.Keys(c.associations)) {
		a := c.associations[id]
		if cmp.Or(r.params.Get("namespace"), a.Namespace) == a.Namespace &&
			cmp.Or(r.params.Get("serviceAccount"), a.ServiceAccount) == a.ServiceAccount {
			matching = append(matching, a)
		}
	}
	return reply(object{"associations": matching})
}

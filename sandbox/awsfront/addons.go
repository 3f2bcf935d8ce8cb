package awsfront

import (
	"cmp"
	"crypto/rand"
	"maps"
	"regexp"
	"slices"

	"sigs.k8s.io/yaml"
)

// AddonEvent tells the cluster that an EKS add-on was created, updated or deleted.
type AddonEvent struct {
	Name, Cluster, Version string
	// Preserve is set with Deleted when the add-on's objects are to stay in the cluster.
	Deleted, Preserve                          bool
	ConfigurationValues, ServiceAccountRoleARN string
}

// OnAddon adds a listener. The AWS call is answered once it has returned.
func (f *Front) OnAddon(listen func(AddonEvent)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.onAddon = append(f.onAddon, listen)
}

// addonVersions holds each add-on that the sandbox offers, with its default version.
var addonVersions = map[string]string{
	"aws-efs-csi-driver":     "v3.4.1-eksbuild.1",
	"eks-pod-identity-agent": "v1.3.4-eksbuild.1",
	"coredns":                "v1.12.3-eksbuild.1",
	"kube-proxy":             "v1.34.0-eksbuild.1",
	"vpc-cni":                "v1.20.4-eksbuild.1",
}

var addonVersion = regexp.MustCompile(`^v\d+\.\d+\.\d+-eksbuild\.\d+$`)

// addonSettings is what an update can change, besides the associations.
type addonSettings struct {
	Version               string `json:"addonVersion"`
	ConfigurationValues   string `json:"configurationValues,omitempty"`
	ServiceAccountRoleARN string `json:"serviceAccountRoleArn,omitempty"`
}

type addon struct {
	addonSettings
	Name         string            `json:"addonName"`
	ARN          string            `json:"addonArn"`
	Cluster      string            `json:"clusterName"`
	Status       string            `json:"status"`
	CreatedAt    int64             `json:"createdAt"`
	ModifiedAt   int64             `json:"modifiedAt"`
	Tags         map[string]string `json:"tags"`
	Associations []string          `json:"podIdentityAssociations,omitempty"`
}

func (c *cluster) findAddon(name string) (*addon, error) {
	if found, ok := c.addons[name]; ok {
		return found, nil
	}
	return nil, notFound("No addon: %s found in cluster: %s", name, c.name)
}

func (f *Front) createAddon(r *request, c *cluster) (*response, error) {
	var in struct {
		AddonName string
		Tags      map[string]string
	}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	r.ResourceID = in.AddonName
	version, offered := addonVersions[in.AddonName]
	if !offered {
		return nil, invalidParameter("Addon %s specified is not supported", in.AddonName)
	}
	if c.addons[in.AddonName] != nil {
		return nil, alreadyExists("Addon already exists.")
	}
	created := &addon{
		addonSettings: addonSettings{Version: version},
		Name:          in.AddonName, ARN: r.arn("addon/" + c.name + "/" + in.AddonName + "/" + rand.Text()),
		Cluster: c.name, Status: "ACTIVE", CreatedAt: epochSeconds(), Tags: ownTags(in.Tags),
	}
	if err := c.configureAddon(r, created); err != nil {
		return nil, err
	}
	c.addons[created.Name] = created
	f.announce(r, created.event())
	return reply(object{"addon": created})
}

// configureAddon applies the settings that the request holds and keeps the others.
func (c *cluster) configureAddon(r *request, a *addon) error {
	in := struct {
		addonSettings
		PodIdentityAssociations []association
	}{addonSettings: a.addonSettings}
	if err := r.decode(&in); err != nil {
		return err
	}
	in.Version = cmp.Or(in.Version, a.Version)
	if !addonVersion.MatchString(in.Version) {
		return invalidParameter("Addon version specified is not supported: %s", in.Version)
	}
	var values struct{ Node struct{ ServiceAccount any } }
	if err := yaml.Unmarshal([]byte(in.ConfigurationValues), &values); err != nil {
		return invalidParameter("ConfigurationValue provided in request is not supported: %v", err)
	}
	if values.Node.ServiceAccount != nil {
		return invalidParameter("ConfigurationValue provided in request is not supported: $.node.serviceAccount is not defined in the schema")
	}
	if in.PodIdentityAssociations != nil {
		if err := c.replaceAddonAssociations(r, a, in.PodIdentityAssociations); err != nil {
			return err
		}
	}
	a.addonSettings, a.ModifiedAt = in.addonSettings, epochSeconds()
	return nil
}

func (c *cluster) replaceAddonAssociations(r *request, a *addon, wanted []association) error {
	maps.DeleteFunc(c.associations, func(_ string, old *association) bool { return old.OwnerARN == a.ARN })
	a.Associations = nil
	for _, next := range wanted {
		next.Namespace, next.OwnerARN = "kube-system", a.ARN
		if err := c.associate(r, &next); err != nil {
			return err
		}
		a.Associations = append(a.Associations, next.ARN)
	}
	return nil
}

func (f *Front) updateAddon(r *request, c *cluster) (*response, error) {
	a, err := c.findAddon(r.id())
	if err != nil {
		return nil, err
	}
	if err := c.configureAddon(r, a); err != nil {
		return nil, err
	}
	id := rand.Text()
	c.updates[id] = object{"update": object{"id": id, "status": "Successful", "type": "AddonUpdate", "createdAt": epochSeconds()}}
	f.announce(r, a.event())
	return reply(c.updates[id])
}

func describeUpdate(r *request, c *cluster) (*response, error) {
	if update, found := c.updates[r.id()]; found {
		return reply(update)
	}
	return nil, notFound("No update found for ID: %s", r.id())
}

func (f *Front) deleteAddon(r *request, c *cluster) (*response, error) {
	a, err := c.findAddon(r.id())
	if err != nil {
		return nil, err
	}
	if err := c.replaceAddonAssociations(r, a, nil); err != nil {
		return nil, err
	}
	delete(c.addons, a.Name)
	a.Status = "DELETING"
	event := a.event()
	event.Deleted, event.Preserve = true, r.params.Get("preserve") == "true"
	f.announce(r, event)
	return reply(object{"addon": a})
}

func describeAddon(r *request, c *cluster) (*response, error) {
	a, err := c.findAddon(r.id())
	if err != nil {
		return nil, err
	}
	return reply(object{"addon": a})
}

func listAddons(_ *request, c *cluster) (*response, error) {
	return reply(object{"addons": slices.Sorted(maps.Keys(c.addons))})
}

func describeAddonVersions(r *request) (*response, error) {
	compatibility := object{"clusterVersion": cmp.Or(r.params.Get("kubernetesVersion"), kubernetesVersion), "defaultVersion": true}
	offers := []object{}
	for _, name := range slices.Sorted(maps.Keys(addonVersions)) {
		if wanted := r.params.Get("addonName"); wanted == "" || wanted == name {
			offers = append(offers, object{"addonName": name, "addonVersions": []object{
				{"addonVersion": addonVersions[name], "compatibilities": []object{compatibility}},
			}})
		}
	}
	return reply(object{"addons": offers})
}

func (a *addon) event() AddonEvent {
	return AddonEvent{
		Name: a.Name, Cluster: a.Cluster, Version: a.Version,
		ConfigurationValues: a.ConfigurationValues, ServiceAccountRoleARN: a.ServiceAccountRoleARN,
	}
}

func (f *Front) announce(r *request, event AddonEvent) {
	for _, listen := range f.onAddon {
		r.afterwards = append(r.afterwards, func() { listen(event) })
	}
}

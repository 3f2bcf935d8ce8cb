package model

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

// delivery holds the outputs that a component gave the program in an update.
type delivery struct{ fileSystemID, accessPointID, namespace, claimName string }

// deployment runs a Program once.
type deployment struct {
	site     Site
	program  Program
	unknowns []string
	renamed  []string
	// impatient shortens waits that cannot end well.
	impatient bool

	providers  map[string]*pulumi.ProviderResourceState
	components map[string]*component

	mu        sync.Mutex
	delivered map[string]delivery
}

type component struct {
	pulumi.ResourceState
	FileSystemID  pulumi.StringOutput `pulumi:"fileSystemId"`
	AccessPointID pulumi.StringOutput `pulumi:"accessPointId"`
	Namespace     pulumi.StringOutput `pulumi:"namespace"`
	ClaimName     pulumi.StringOutput `pulumi:"claimName"`
}

func typeOf(name string) string {
	return "eksefs:index:" + cmp.Or(map[string]string{sharedName: "EksEfsFileSystem", className: "EfsStorageClass"}[name], "EksEfsVolume")
}

func (d *deployment) run(ctx *pulumi.Context) error {
	d.providers, d.components = map[string]*pulumi.ProviderResourceState{}, map[string]*component{}
	for _, name := range d.program.names() {
		if err := d.register(ctx, name, d.program[name]); err != nil {
			return err
		}
	}
	return nil
}

func (d *deployment) register(ctx *pulumi.Context, name string, settings Settings) error {
	hasWorkload := isVolume(name) && settings["idle"] == "" && !settings.rendered()
	var provider pulumi.ProviderResource
	var err error
	if hasWorkload || settings["viaProvider"] != "" || settings["after"] != "" {
		if provider, err = d.provider(ctx, settings.cluster()); err != nil {
			return err
		}
	}
	var options []pulumi.ResourceOption
	if settings["viaProvider"] != "" {
		options = append(options, pulumi.Providers(provider))
	}
	if settings["trigger"] != "" {
		options = append(options, pulumi.ReplacementTrigger(pulumi.String(settings["trigger"])))
	}
	if settings["after"] != "" {
		var config pulumi.CustomResourceState
		err := ctx.RegisterResource("kubernetes:core/v1:ConfigMap", "config-"+name, pulumi.Map{
			"apiVersion": pulumi.String("v1"), "kind": pulumi.String("ConfigMap"),
			"metadata": pulumi.ToStringMap(map[string]string{"name": name, "namespace": d.site.Namespaces["default"]}),
			"data":     pulumi.StringMap{"value": pulumi.String(settings["after"])},
		}, &config, pulumi.Provider(provider))
		if err != nil {
			return err
		}
		options = append(options, pulumi.DependsOn([]pulumi.Resource{&config}))
	}

	made := &component{}
	d.components[name] = made
	if err := ctx.RegisterRemoteComponentResource(typeOf(name), d.stackName(name), d.inputs(ctx, name, settings), made, options...); err != nil {
		return err
	}
	if !ctx.DryRun() && name != className {
		pulumi.All(made.FileSystemID, made.AccessPointID, made.Namespace, made.ClaimName).ApplyT(func(outputs []any) bool {
			d.deliver(name, delivery{outputs[0].(string), outputs[1].(string), outputs[2].(string), outputs[3].(string)})
			return true
		})
	}
	if !hasWorkload {
		return nil
	}
	// Its name is fixed. If a move to another namespace failed and was undone, a deletion that the engine had put off would remove it.
	return ctx.RegisterResource("kubernetes:apps/v1:Deployment", "app-"+name+"-"+settings.cluster(), workload(name, made),
		&pulumi.CustomResourceState{}, pulumi.Provider(provider), pulumi.DeleteBeforeReplace(true))
}

func (d *deployment) deliver(name string, outputs delivery) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if outputs.fileSystemID != "" {
		d.delivered[name] = outputs
	}
}

func (d *deployment) deliveries() map[string]delivery {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.delivered)
}

func (d *deployment) provider(ctx *pulumi.Context, cluster string) (pulumi.ProviderResource, error) {
	if made := d.providers[cluster]; made != nil {
		return made, nil
	}
	made := &pulumi.ProviderResourceState{}
	d.providers[cluster] = made
	inputs := pulumi.Map{"kubeconfig": pulumi.String(d.site.Clusters[cluster].Kubeconfig)}
	return made, ctx.RegisterResource("pulumi:providers:kubernetes", "cluster-"+cluster, inputs, made)
}

// inputs keys the nested inputs by their paths until the end, so that any of them can be made unknown.
func (d *deployment) inputs(ctx *pulumi.Context, name string, settings Settings) pulumi.Map {
	flat := pulumi.Map{"clusterName": pulumi.String(d.site.Clusters[settings.cluster()].Name)}
	if name != sharedName && !settings.rendered() {
		d.addClusterInputs(flat, settings)
	}
	if isVolume(name) {
		d.addVolumeInputs(flat, name, settings)
	} else {
		addText(flat, "basePath", settings["basePath"])
	}
	if settings.managesFileSystem() {
		d.addFileSystemInputs(flat, settings)
	} else if lender, isOutput := strings.CutPrefix(settings["fileSystemId"], "output:"); isOutput {
		flat["fileSystemId"] = d.components[lender].FileSystemID
	} else {
		addText(flat, "fileSystemId", settings["fileSystemId"])
	}

	for _, flag := range []string{"adopt", "renderOnly"} {
		if settings[flag] != "" {
			flat[flag] = pulumi.Bool(true)
		}
	}
	addText(flat, tokenSetting, settings[tokenSetting])

	inputs := pulumi.Map{}
	for path, value := range flat {
		groups, within := strings.Split(path, "."), inputs
		key := groups[len(groups)-1]
		if ctx.DryRun() && slices.Contains(d.unknowns, name+"."+key) {
			value = pulumi.UnsafeUnknownOutput(nil)
		}
		for _, group := range groups[:len(groups)-1] {
			if within[group] == nil {
				within[group] = pulumi.Map{}
			}
			within = within[group].(pulumi.Map)
		}
		within[key] = value
	}
	return inputs
}

func (d *deployment) addClusterInputs(flat pulumi.Map, settings Settings) {
	if settings["viaProvider"] == "" {
		addText(flat, "kubeconfig", d.site.Clusters[settings.cluster()].Kubeconfig)
	}
	flat["readyTimeoutSeconds"] = pulumi.Int(d.site.ReadyTimeoutSeconds)
	if d.impatient || settings.cluster() == DriverlessCluster || settings.namespace() == "missing" {
		flat["readyTimeoutSeconds"] = pulumi.Int(2)
	}
	addNumber(flat, "readyTimeoutSeconds", settings["readyTimeoutSeconds"])
}

func (d *deployment) addVolumeInputs(flat pulumi.Map, name string, settings Settings) {
	flat["labels"] = pulumi.StringMap{ComponentLabel: pulumi.String(name)}
	addText(flat, "namespace", d.site.Namespaces[settings.namespace()])
	addText(flat, "claimName", settings["claimName"])
	addText(flat, "storageClassName", settings["storageClassName"])
	// Sequences may share a cluster, and then only their namespaces differ.
	if volume := settings["volumeName"]; volume == theirVolume {
		addText(flat, "volumeName", volume)
	} else if volume != "" {
		addText(flat, "volumeName", d.site.Namespaces["default"]+"-"+volume)
	}
	addText(flat, "accessPointId", settings["accessPointId"])
	if settings["accessPointId"] == "" {
		addText(flat, "path", settings.path())
		addNumber(flat, "uid", settings["uid"])
	}
	if settings["mountTargetIps"] != "" && settings["fileSystemId"] == d.site.FileSystems["existing"] && d.site.TargetAddresses != nil {
		flat["mountTargetIps"] = pulumi.ToStringMap(d.site.TargetAddresses)
	}
	if settings["readOnly"] != "" {
		flat["readOnly"] = pulumi.Bool(true)
	}
	if option := settings["mountOptions"]; option != "" {
		flat["mountOptions"] = pulumi.StringArray{pulumi.String(option)}
	}
}

func (d *deployment) addFileSystemInputs(flat pulumi.Map, settings Settings) {
	flat["network.dnsSettleSeconds"] = pulumi.Int(0)
	if subnets := d.site.Subnets[settings["subnetIds"]]; subnets != nil {
		flat["network.subnetIds"] = pulumi.ToStringArray(subnets)
	}
	if settings["securityGroupIds"] != "" {
		flat["network.securityGroupIds"] = pulumi.StringArray{pulumi.String(d.site.SecurityGroupID)}
	}
	addText(flat, "namePrefix", settings["namePrefix"])
	if settings["backups"] == "off" {
		flat["storage.backups"] = pulumi.Bool(false)
	}
	addText(flat, "network.ipAddressType", settings["ipAddressType"])
	addText(flat, "storage.replica.region", settings["replica"])
	addNumber(flat, "storage.backupPlan.retainDays", settings["retainDays"])
	if settings["alarms"] != "" {
		flat["alarms.actionArns"] = pulumi.StringArray{pulumi.String("arn:aws:sns:us-east-1:111122223333:on-call")}
	}
	addText(flat, "tags.team", settings["tag"])
	addText(flat, "attachFileSystemId", settings["attachFileSystemId"])
	if settings["attachFileSystemId"] != "" {
		return
	}
	addText(flat, "storage.deletionPolicy", settings["deletionPolicy"])
	if settings["provisionedMibps"] != "" {
		addText(flat, "storage.throughputMode", "provisioned")
		addNumber(flat, "storage.provisionedMibps", settings["provisionedMibps"])
	}
}

func addText(flat pulumi.Map, path, value string) {
	if value != "" {
		flat[path] = pulumi.String(value)
	}
}

func addNumber(flat pulumi.Map, path, value string) {
	if number, err := strconv.Atoi(value); err == nil {
		flat[path] = pulumi.Int(number)
	}
}

func workload(name string, volume *component) pulumi.Map {
	labels := pulumi.StringMap{ComponentLabel: pulumi.String(name)}
	container := pulumi.ToMap(map[string]any{
		"name": "app", "image": "busybox", "volumeMounts": []any{map[string]any{"name": "data", "mountPath": "/data"}},
	})
	return pulumi.Map{
		"apiVersion": pulumi.String("apps/v1"), "kind": pulumi.String("Deployment"),
		// After drift a pod may never start. Neither the update nor the former pod's end waits for that.
		"metadata": pulumi.Map{
			"name": pulumi.String(name), "namespace": volume.Namespace, "labels": labels,
			"annotations": pulumi.StringMap{"pulumi.com/waitFor": pulumi.String("jsonpath={.status.replicas}=1")},
		},
		"spec": pulumi.Map{
			"strategy": pulumi.Map{"type": pulumi.String("Recreate")},
			"selector": pulumi.Map{"matchLabels": labels},
			"template": pulumi.Map{
				"metadata": pulumi.Map{"labels": labels},
				"spec": pulumi.Map{
					"containers": pulumi.Array{container},
					"volumes": pulumi.Array{
						pulumi.Map{"name": pulumi.String("data"), "persistentVolumeClaim": pulumi.Map{"claimName": volume.ClaimName}},
					},
				},
			},
		},
	}
}

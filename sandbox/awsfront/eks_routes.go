package awsfront

func (f *Front) eksRoutes() []restRoute {
	const (
		cluster      = "/clusters/{cluster}"
		addons       = cluster + "/addons"
		associations = cluster + "/pod-identity-associations"
		nodeGroups   = cluster + "/node-groups"
		profiles     = cluster + "/fargate-profiles"
	)
	return []restRoute{
		{"POST /clusters", "CreateCluster", f.createCluster},
		{"GET /clusters", "ListClusters", f.forward},
		{"GET " + cluster, "DescribeCluster", f.onCluster(f.forwardCluster)},
		{"DELETE " + cluster, "DeleteCluster", f.onCluster(f.deleteCluster)},
		{"GET " + cluster + "/updates/{id}", "DescribeUpdate", f.onCluster(describeUpdate)},
		{"POST " + cluster + "/update-config", "UpdateClusterConfig", notImplemented},
		{"POST " + cluster + "/updates", "UpdateClusterVersion", notImplemented},
		{"POST " + cluster + "/access-entries", "CreateAccessEntry", notImplemented},
		{"GET " + cluster + "/access-entries", "ListAccessEntries", notImplemented},

		{"GET /addons/supported-versions", "DescribeAddonVersions", describeAddonVersions},
		{"GET /addons/configuration-schemas", "DescribeAddonConfiguration", notImplemented},
		{"POST " + addons, "CreateAddon", f.onCluster(f.createAddon)},
		{"GET " + addons, "ListAddons", f.onCluster(listAddons)},
		{"GET " + addons + "/{id}", "DescribeAddon", f.onCluster(describeAddon)},
		{"POST " + addons + "/{id}/update", "UpdateAddon", f.onCluster(f.updateAddon)},
		{"DELETE " + addons + "/{id}", "DeleteAddon", f.onCluster(f.deleteAddon)},

		{"POST " + associations, "CreatePodIdentityAssociation", f.onCluster(createAssociation)},
		{"GET " + associations, "ListPodIdentityAssociations", f.onCluster(listAssociations)},
		{"GET " + associations + "/{id}", "DescribePodIdentityAssociation", f.onCluster(describeAssociation)},
		{"POST " + associations + "/{id}", "UpdatePodIdentityAssociation", f.onCluster(updateAssociation)},
		{"DELETE " + associations + "/{id}", "DeletePodIdentityAssociation", f.onCluster(deleteAssociation)},

		{"POST " + nodeGroups, "CreateNodegroup", f.forward},
		{"GET " + nodeGroups, "ListNodegroups", f.forward},
		{"GET " + nodeGroups + "/{id}", "DescribeNodegroup", f.forward},
		{"DELETE " + nodeGroups + "/{id}", "DeleteNodegroup", f.forward},
		{"POST " + nodeGroups + "/{id}/update-config", "UpdateNodegroupConfig", notImplemented},
		{"POST " + profiles, "CreateFargateProfile", f.forward},
		{"GET " + profiles, "ListFargateProfiles", f.forward},
		{"GET " + profiles + "/{id}", "DescribeFargateProfile", f.forward},
		{"DELETE " + profiles + "/{id}", "DeleteFargateProfile", f.forward},

		{"POST /tags/{id...}", "TagResource", f.serveEKSTags},
		{"GET /tags/{id...}", "ListTagsForResource", f.serveEKSTags},
		{"DELETE /tags/{id...}", "UntagResource", f.serveEKSTags},
	}
}

package awsfront

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"time"
)

const (
	// modelPath serves what no AWS API tells: the directories, DNS, and the nodes' identity.
	modelPath        = "/_sandbox/"
	instanceRoleName = "sandbox-node"
)

// Directory is the owner and mode of a directory on a file system.
type Directory struct{ UID, GID, Mode uint32 }

// FileSystemModel is what an NFS client would find of a file system.
type FileSystemModel struct {
	// Directories is keyed by absolute path.
	Directories map[string]Directory
	// Resolvable lists the IDs of the mount targets whose DNS name resolves by now.
	Resolvable []string
}

// Nodes is the identity of a cluster's EC2 nodes.
type Nodes struct {
	// SecurityGroupIDs defaults to the cluster's security group.
	SecurityGroupIDs []string
	// RoleARN defaults to a seeded instance role without permissions.
	RoleARN string
}

// SetNodes changes the EC2 nodes of the seeded cluster. An empty field returns to its default.
func (f *Front) SetNodes(nodes Nodes) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if c, found := f.clusters[clusterKey{f.options.Region, ClusterName}]; found {
		c.nodes = Nodes{slices.Clone(nodes.SecurityGroupIDs), nodes.RoleARN}
	}
}

// SeedDirectory creates a directory or changes its owner and mode. Missing parents become root's, with mode 0755.
func (f *Front) SeedDirectory(fileSystemID, name string, directory Directory) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	fs, found := f.fileSystems[fileSystemID]
	if !found {
		return fmt.Errorf("the file system %s does not exist", fileSystemID)
	}
	name = path.Join("/", name)
	fs.makeDirectories(name, Directory{Mode: 0o755})
	fs.directories[name] = directory
	return nil
}

// makeDirectories is mkdir -p: what exists stays as it is.
func (fs *fileSystem) makeDirectories(name string, directory Directory) {
	for name = path.Join("/", name); name != "/"; name = path.Dir(name) {
		if _, exists := fs.directories[name]; !exists {
			fs.directories[name] = directory
		}
	}
}

func (f *Front) modelAPI() *http.ServeMux {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*http.Request) (any, error){
		"GET " + modelPath + "nodes/{region}/{cluster}": f.serveNodes,
		modelPath + "file-systems/{id}":                 f.serveFileSystemModel,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			f.mu.Lock()
			value, err := answer(r)
			f.mu.Unlock()
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
				return
			}
			_ = json.NewEncoder(w).Encode(value) // A client that has gone needs no answer.
		})
	}
	return mux
}

func (f *Front) serveNodes(r *http.Request) (any, error) {
	key := clusterKey{r.PathValue("region"), r.PathValue("cluster")}
	c, found := f.clusters[key]
	if !found {
		return nil, fmt.Errorf("%s has no cluster %s", key.region, key.name)
	}
	return c.nodeIdentity(key.region), nil
}

// nodeIdentity fills in the defaults of Nodes.
func (c *cluster) nodeIdentity(region string) Nodes {
	nodes := c.nodes
	if len(nodes.SecurityGroupIDs) == 0 {
		nodes.SecurityGroupIDs = []string{c.securityGroupID}
	}
	nodes.RoleARN = cmp.Or(nodes.RoleARN, "arn:"+partition(region)+":iam::"+AccountID+":role/"+instanceRoleName)
	return nodes
}

type newDirectory struct {
	Path string
	Directory
}

// serveFileSystemModel first creates the directory that a POST holds.
func (f *Front) serveFileSystemModel(r *http.Request) (any, error) {
	fs, found := f.fileSystems[r.PathValue("id")]
	if !found {
		return nil, fmt.Errorf("the file system %s does not exist", r.PathValue("id"))
	}
	if r.Method == http.MethodPost {
		var in newDirectory
		if err := json.NewDecoder(r.Body).Decode(&in); err != nil {
			return nil, err
		}
		fs.makeDirectories(in.Path, in.Directory)
	}
	model := FileSystemModel{Directories: maps.Clone(fs.directories)}
	for id, target := range f.mountTargets {
		if target.fileSystem == fs && time.Since(target.created) >= f.delays.MountTarget+f.delays.DNS {
			model.Resolvable = append(model.Resolvable, id)
		}
	}
	return model, nil
}

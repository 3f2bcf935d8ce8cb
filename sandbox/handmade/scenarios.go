package handmade

import (
	corev1 "k8s.io/api/core/v1"
)

// Setup is one claim in a namespace of its own, with what is behind it.
type Setup struct {
	Claim
	FileSystem  FileSystem
	AccessPoint AccessPoint
}

// Healthy builds a file system, an access point and a Bound claim that any pod can write to, unless edits of the volume
// break it. On EC2 it also needs a node plugin.
func (b *Builder) Healthy(edits ...func(*corev1.PersistentVolume)) Setup {
	b.t.Helper()
	return b.On(b.FileSystem(FileSystemSpec{}), edits...)
}

// On is Healthy on a given file system.
func (b *Builder) On(fs FileSystem, edits ...func(*corev1.PersistentVolume)) Setup {
	b.t.Helper()
	point := b.AccessPoint(fs.ID)
	return Setup{b.BoundClaim(b.Namespace(), point.Handle, edits...), fs, point}
}

// ReadOnlyMany builds a volume that binds, and that the driver then refuses for its access mode.
func (b *Builder) ReadOnlyMany() Setup {
	b.t.Helper()
	return b.Healthy(WithAccessModes(corev1.ReadOnlyMany), func(volume *corev1.PersistentVolume) { volume.Spec.CSI.ReadOnly = true })
}

// BareIDServer builds an in-tree nfs volume whose server is the file system's ID, which is no host name.
func (b *Builder) BareIDServer() Setup {
	b.t.Helper()
	fs := b.FileSystem(FileSystemSpec{})
	return Setup{Claim: b.BoundClaim(b.Namespace(), "", InTreeNFS(fs.ID)), FileSystem: fs}
}

// ClasslessClaim builds a volume and a claim without a class. The claim takes the default class and stays Pending.
func (b *Builder) ClasslessClaim() Setup {
	b.t.Helper()
	fs := b.FileSystem(FileSystemSpec{})
	b.Volume(fs.ID)
	return Setup{Claim: b.Claim(b.Namespace()), FileSystem: fs}
}

// FSGroupWalk builds a ReadWriteOnce volume with an fsType and a non-root pod with fsGroup, for which kubelet changes
// the group of every file.
func (b *Builder) FSGroupWalk() Setup {
	b.t.Helper()
	fs := b.FileSystem(FileSystemSpec{})
	claim := b.BoundClaim(b.Namespace(), fs.ID, WithAccessModes(corev1.ReadWriteOnce), func(volume *corev1.PersistentVolume) {
		volume.Spec.CSI.FSType = "efs"
	})
	b.Pod(claim, RunAs(1000, 1000), WithFSGroup(2000))
	return Setup{Claim: claim, FileSystem: fs}
}

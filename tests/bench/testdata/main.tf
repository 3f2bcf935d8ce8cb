# The resources of EfsCsiInstall and EksEfsVolume, for OpenTofu. The network comes in as variables and
# nothing is ordered that need not be, so that it makes no lookup and waits for nothing extra.

variable "vpc_id" { type = string }
variable "cluster_security_group_id" { type = string }
variable "subnet_ids" { type = map(string) }
variable "kubeconfig" { type = string }
variable "chart" { type = string }

provider "aws" {}

provider "kubernetes" {
  config_path = var.kubeconfig
}

provider "helm" {
  kubernetes = { config_path = var.kubeconfig }
}

resource "helm_release" "driver" {
  name      = "efs-csi"
  namespace = "kube-system"
  chart     = var.chart
  atomic    = true
  values    = [yamlencode({ controller = { create = false, serviceAccount = { create = false } } })]
}

resource "aws_efs_file_system" "data" {
  encrypted       = true
  throughput_mode = "elastic"
  tags            = { Name = "data" }
}

resource "aws_efs_backup_policy" "data" {
  file_system_id = aws_efs_file_system.data.id
  backup_policy { status = "ENABLED" }
}

resource "aws_efs_file_system_policy" "data" {
  file_system_id = aws_efs_file_system.data.id
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      {
        Effect    = "Allow"
        Principal = { AWS = "*" }
        Action    = ["elasticfilesystem:ClientMount", "elasticfilesystem:ClientWrite"]
        Resource  = aws_efs_file_system.data.arn
        Condition = { Bool = { "elasticfilesystem:AccessedViaMountTarget" = "true" } }
      },
      {
        Effect    = "Deny"
        Principal = { AWS = "*" }
        Action    = "elasticfilesystem:Client*"
        Resource  = aws_efs_file_system.data.arn
        Condition = { Bool = { "aws:SecureTransport" = "false" } }
      },
    ]
  })
}

resource "aws_security_group" "data" {
  vpc_id = var.vpc_id
  tags   = { Name = "data" }
}

resource "aws_vpc_security_group_ingress_rule" "nfs" {
  security_group_id            = aws_security_group.data.id
  referenced_security_group_id = var.cluster_security_group_id
  ip_protocol                  = "tcp"
  from_port                    = 2049
  to_port                      = 2049
}

resource "aws_efs_mount_target" "data" {
  for_each        = var.subnet_ids
  file_system_id  = aws_efs_file_system.data.id
  subnet_id       = each.value
  security_groups = [aws_security_group.data.id]
}

resource "aws_efs_access_point" "data" {
  file_system_id = aws_efs_file_system.data.id
  posix_user {
    uid = 1000
    gid = 1000
  }
  root_directory {
    path = "/data"
    creation_info {
      owner_uid   = 1000
      owner_gid   = 1000
      permissions = "0770"
    }
  }
}

# This provider drops an empty class, which lets the cluster's default class in, so both name one that does not exist.
resource "kubernetes_persistent_volume_v1" "data" {
  metadata { name = "tofu-data" }
  spec {
    access_modes                     = ["ReadWriteMany"]
    capacity                         = { storage = "5Gi" }
    storage_class_name               = "static"
    persistent_volume_reclaim_policy = "Retain"
    claim_ref {
      namespace = "default"
      name      = "tofu-data"
    }
    persistent_volume_source {
      csi {
        driver        = "efs.csi.aws.com"
        volume_handle = "${aws_efs_file_system.data.id}::${aws_efs_access_point.data.id}"
      }
    }
  }
  depends_on = [aws_efs_mount_target.data, aws_vpc_security_group_ingress_rule.nfs, aws_efs_file_system_policy.data]
}

resource "kubernetes_persistent_volume_claim_v1" "data" {
  metadata { name = "tofu-data" }
  spec {
    access_modes       = ["ReadWriteMany"]
    storage_class_name = "static"
    volume_name        = kubernetes_persistent_volume_v1.data.metadata[0].name
    resources { requests = { storage = "5Gi" } }
  }
}

// Amazon EFS volumes for EKS pods, Fargate included, that mount on the first `pulumi up`.
package eksefs

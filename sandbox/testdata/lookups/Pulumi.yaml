name: lookups
runtime: yaml
description: Provider settings, requested versions, unknowns and lookups, through the AWS adapter.
resources:
  europe:
    type: pulumi:providers:aws
    properties: {region: eu-west-1, profile: restricted}
    options: {version: 7.1.0}
  role:
    type: aws:iam:Role
    properties:
      assumeRolePolicy:
        fn::toJSON:
          Version: "2012-10-17"
          Statement: [{Effect: Allow, Action: sts:AssumeRole, Principal: {Service: eks.amazonaws.com}}]
    options: {version: 6.83.4}
  attachment:
    type: aws:iam:RolePolicyAttachment
    properties: {role: "${role.name}", policyArn: "arn:aws:iam::aws:policy/service-role/AmazonEFSCSIDriverPolicy"}
  second:
    type: aws:eks:Cluster
    properties:
      roleArn: ${role.arn}
      vpcConfig: {subnetIds: "${cluster.vpcConfig.subnetIds}"}
  group:
    type: aws:ec2:SecurityGroup
    properties: {vpcId: "${subnet.vpcId}"}
  rule:
    type: aws:vpc:SecurityGroupIngressRule
    properties:
      securityGroupId: ${group.id}
      referencedSecurityGroupId: ${second.vpcConfig.clusterSecurityGroupId}
      ipProtocol: tcp
      fromPort: 2049
      toPort: 2049
variables:
  cluster:
    fn::invoke: {function: aws:eks:getCluster, arguments: {name: sandbox}}
  subnet:
    fn::invoke: {function: aws:ec2:getSubnet, arguments: {id: "${cluster.vpcConfig.subnetIds[0]}"}}
outputs:
  certificate: ${second.certificateAuthority.data}
  description: ${group.description}
  otherRegion:
    fn::invoke: {function: aws:getRegion, options: {provider: "${europe}"}, return: description}
  audience:
    fn::invoke:
      function: aws:iam:getOpenIdConnectProvider
      arguments: {url: "${cluster.identities[0].oidcs[0].issuer}"}
      return: clientIdLists
  caller:
    fn::invoke: {function: aws:getCallerIdentity, return: arn}

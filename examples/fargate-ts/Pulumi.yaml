name: fargate
description: A Deployment on Fargate that writes to an EFS volume
runtime: nodejs

# The same system as the CDK construct in infra/. A test there compares the two.
AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: specdrop

Parameters:
  # The bucket depends on Upload, which it notifies. So functions know it by this name, and never by reference.
  BucketName:
    Type: String
    Description: A name for the new spec bucket.
    AllowedPattern: "[a-z0-9][-a-z0-9.]{1,61}[a-z0-9]"
  SpotSecretArn:
    Type: String
    Default: ""
    Description: 'The complete ARN of a secret that holds {"token": ..., "account": ...}.'
    AllowedPattern: '(arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z0-9]{6})?'
  GcpSecretArn:
    Type: String
    Default: ""
    Description: The complete ARN of a secret that holds a Google service-account key.
    AllowedPattern: '(arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z0-9]{6})?'
  GcpProject:
    Type: String
    Default: ""
    Description: The Google project for specs that name none.
  PassRoleArns:
    Type: String
    Default: ""
    Description: The only roles that specs may give to the services they manage, with commas between them.
    AllowedPattern: '(arn:[a-z-]+:iam::\d{12}:role/[^\s,]+(,arn:[a-z-]+:iam::\d{12}:role/[^\s,]+)*)?'
  # `sam local invoke --env-vars` sets only the variables that a template declares.
  AwsEndpointUrl: {Type: String, Default: "", Description: A stand-in for AWS. Leave it empty in a deployed stack.}
  SpotUrl: {Type: String, Default: "", Description: A stand-in for Spot. Leave it empty in a deployed stack.}
  GcpUrl: {Type: String, Default: "", Description: A stand-in for Google Cloud. Leave it empty in a deployed stack.}

Conditions:
  NoSpotSecret: !Equals [!Ref SpotSecretArn, ""]
  NoGcpSecret: !Equals [!Ref GcpSecretArn, ""]
  NoGcpProject: !Equals [!Ref GcpProject, ""]
  NoPassRoles: !Equals [!Ref PassRoleArns, ""]
  NoAwsEndpointUrl: !Equals [!Ref AwsEndpointUrl, ""]
  NoSpotUrl: !Equals [!Ref SpotUrl, ""]
  NoGcpUrl: !Equals [!Ref GcpUrl, ""]

Globals:
  Function:
    CodeUri: .
    Runtime: provided.al2023
    Architectures: [arm64]
    Handler: bootstrap
    Environment:
      Variables:
        SPECDROP_BUCKET: !Ref BucketName
        SPECDROP_QUEUE_URL: !Ref Queue
        AWS_ENDPOINT_URL: !If [NoAwsEndpointUrl, !Ref AWS::NoValue, !Ref AwsEndpointUrl]

Resources:
  Upload:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: 30
      MemorySize: 128
      Role: !GetAtt UploadRole.Arn
      LoggingConfig: {LogGroup: !Ref UploadLogs}
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt UploadDeadLetters.Arn}

  UploadPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !GetAtt Upload.Arn
      Principal: s3.amazonaws.com
      SourceAccount: !Ref AWS::AccountId
      SourceArn: !Sub arn:${AWS::Partition}:s3:::${BucketName}

  UploadRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: upload
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt UploadLogs.Arn
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}
                Condition: {StringLike: {"s3:prefix": specs/*}}
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: [!GetAtt Queue.Arn, !GetAtt UploadDeadLetters.Arn]

  UploadLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties: {RetentionInDays: 90}

  Worker:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: 120
      MemorySize: 512
      # It follows a roll by waking itself, which Lambda would otherwise stop after 16 turns.
      RecursiveLoop: Allow
      Role: !GetAtt WorkerRole.Arn
      LoggingConfig: {LogGroup: !Ref WorkerLogs}
      Environment:
        Variables:
          SPECDROP_STATE_BUCKET: !Ref StateBucket
          SPECDROP_TABLE: !Ref Table
          SPECDROP_RESULTS_TOPIC: !Ref Results
          SPECDROP_SPOT_SECRET: !If [NoSpotSecret, !Ref AWS::NoValue, !Ref SpotSecretArn]
          SPECDROP_GCP_SECRET: !If [NoGcpSecret, !Ref AWS::NoValue, !Ref GcpSecretArn]
          GOOGLE_CLOUD_PROJECT: !If [NoGcpProject, !Ref AWS::NoValue, !Ref GcpProject]
          SPECDROP_SPOT_URL: !If [NoSpotUrl, !Ref AWS::NoValue, !Ref SpotUrl]
          SPECDROP_GCP_URL: !If [NoGcpUrl, !Ref AWS::NoValue, !Ref GcpUrl]
      Events:
        Wake:
          Type: SQS
          Properties:
            Queue: !GetAtt Queue.Arn
            BatchSize: 5
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 10}

  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: worker
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
                Resource: !GetAtt WorkerLogs.Arn
              - Effect: Allow
                Action: s3:ListBucket
                Resource: [!Sub "arn:${AWS::Partition}:s3:::${BucketName}", !GetAtt StateBucket.Arn]
              - Effect: Allow
                Action: ["s3:GetObject", "s3:GetObjectVersion"]
                Resource:
                  - !Sub arn:${AWS::Partition}:s3:::${BucketName}/specs/*
                  - !Sub arn:${AWS::Partition}:s3:::${BucketName}/status/*
              - Effect: Allow
                Action: ["s3:PutObject", "s3:DeleteObject"]
                Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}/status/*
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObject"]
                Resource: !Sub ${StateBucket.Arn}/*
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:Query", "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:ConditionCheckItem"]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: ["sqs:SendMessage", "sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt Queue.Arn
              - Effect: Allow
                Action: sns:Publish
                Resource: !Ref Results
              - Effect: Allow
                Action:
                  - codedeploy:CreateApplication
                  - codedeploy:GetApplication
                  - codedeploy:BatchGetApplications
                  - codedeploy:UpdateApplication
                  - codedeploy:DeleteApplication
                  - codedeploy:CreateDeploymentConfig
                  - codedeploy:GetDeploymentConfig
                  - codedeploy:DeleteDeploymentConfig
                  - codedeploy:CreateDeploymentGroup
                  - codedeploy:GetDeploymentGroup
                  - codedeploy:BatchGetDeploymentGroups
                  - codedeploy:ListDeploymentGroups
                  - codedeploy:UpdateDeploymentGroup
                  - codedeploy:DeleteDeploymentGroup
                  - codedeploy:ListTagsForResource
                  - codedeploy:TagResource
                  - codedeploy:UntagResource
                Resource:
                  - !Sub arn:${AWS::Partition}:codedeploy:*:${AWS::AccountId}:application:*
                  - !Sub arn:${AWS::Partition}:codedeploy:*:${AWS::AccountId}:deploymentconfig:*
                  - !Sub arn:${AWS::Partition}:codedeploy:*:${AWS::AccountId}:deploymentgroup:*
              - !If
                - NoPassRoles
                - !Ref AWS::NoValue
                - Effect: Allow
                  Action: iam:PassRole
                  Resource: !Split [",", !Ref PassRoleArns]
                  Condition: {StringEquals: {"iam:PassedToService": codedeploy.amazonaws.com}}
              - !If
                - NoSpotSecret
                - !Ref AWS::NoValue
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref SpotSecretArn}
              - !If
                - NoGcpSecret
                - !Ref AWS::NoValue
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref GcpSecretArn}

  WorkerLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties: {RetentionInDays: 90}

  Bucket:
    Type: AWS::S3::Bucket
    DependsOn: UploadPermission
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketName: !Ref BucketName
      VersioningConfiguration: {Status: Enabled}
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, Prefix: status/, NoncurrentVersionExpiration: {NoncurrentDays: 7}, ExpiredObjectDeleteMarker: true}
      NotificationConfiguration:
        LambdaConfigurations:
          - {Event: "s3:ObjectCreated:*", Function: !GetAtt Upload.Arn, Filter: {S3Key: {Rules: [{Name: prefix, Value: specs/}]}}}
          - {Event: "s3:ObjectRemoved:*", Function: !GetAtt Upload.Arn, Filter: {S3Key: {Rules: [{Name: prefix, Value: specs/}]}}}
          - {Event: "s3:LifecycleExpiration:*", Function: !GetAtt Upload.Arn, Filter: {S3Key: {Rules: [{Name: prefix, Value: specs/}]}}}

  BucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref Bucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: {AWS: "*"}
            Action: s3:*
            Resource: [!GetAtt Bucket.Arn, !Sub "${Bucket.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  StateBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}

  StateBucketPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref StateBucket
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: {AWS: "*"}
            Action: s3:*
            Resource: [!GetAtt StateBucket.Arn, !Sub "${StateBucket.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{AttributeName: pk, AttributeType: S}, {AttributeName: sk, AttributeType: S}]
      KeySchema: [{AttributeName: pk, KeyType: HASH}, {AttributeName: sk, KeyType: RANGE}]
      TimeToLiveSpecification: {AttributeName: expires, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Queue:
    Type: AWS::SQS::Queue
    Properties:
      # A dead worker's lease lasts its timeout plus 10 s. Its messages must come back after that.
      VisibilityTimeout: 180
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt WorkerDeadLetters.Arn, maxReceiveCount: 10}

  WorkerDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  UploadDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  QueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref Queue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: {AWS: "*"}, Action: "sqs:*", Resource: !GetAtt Queue.Arn, Condition: {Bool: {"aws:SecureTransport": "false"}}}

  WorkerDeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref WorkerDeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: {AWS: "*"}, Action: "sqs:*", Resource: !GetAtt WorkerDeadLetters.Arn, Condition: {Bool: {"aws:SecureTransport": "false"}}}

  UploadDeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref UploadDeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: {AWS: "*"}, Action: "sqs:*", Resource: !GetAtt UploadDeadLetters.Arn, Condition: {Bool: {"aws:SecureTransport": "false"}}}

  Results:
    Type: AWS::SNS::Topic

  ResultsPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref Results]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: "*", Action: "sns:Publish", Resource: !Ref Results, Condition: {Bool: {"aws:SecureTransport": "false"}}}

Outputs:
  SpecdropBucket: {Description: SPECDROP_BUCKET, Value: !Ref BucketName}
  SpecdropStateBucket: {Description: SPECDROP_STATE_BUCKET, Value: !Ref StateBucket}
  SpecdropTable: {Description: SPECDROP_TABLE, Value: !Ref Table}
  SpecdropQueueUrl: {Description: SPECDROP_QUEUE_URL, Value: !Ref Queue}
  SpecdropResultsTopic: {Description: SPECDROP_RESULTS_TOPIC, Value: !Ref Results}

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
  GcpAudience:
    Type: String
    Default: ""
    Description: A workload identity provider that trusts the worker's role, for keyless sign-in to Google in place of GcpSecretArn.
  GcpServiceAccount:
    Type: String
    Default: ""
    Description: The email of a service account to impersonate after that sign-in.
  GcpProject:
    Type: String
    Default: ""
    Description: The Google project for specs that name none.
  PassRoleArns:
    Type: String
    Default: ""
    Description: The only roles that specs may give to the services they manage, with commas between them.
    AllowedPattern: '(arn:[a-z-]+:iam::\d{12}:role/[^\s,]+(,arn:[a-z-]+:iam::\d{12}:role/[^\s,]+)*)?'
  InstanceProfiles:
    Type: String
    Default: ""
    Description: The names of the only instance profiles that specs may use, with commas between them. A * stands for any text. Empty allows all.
    AllowedPattern: '([\w+=.@*-]+(,[\w+=.@*-]+)*)?'
  LookUpSecretArns:
    Type: String
    Default: ""
    Description: The only secrets that specs may look up, with commas between them. End one with * for a prefix.
    AllowedPattern: '(arn:[a-z-]+:secretsmanager:[a-z0-9*-]+:\d{12}:secret:[^\s,]+(,arn:[a-z-]+:secretsmanager:[a-z0-9*-]+:\d{12}:secret:[^\s,]+)*)?'
  LookUpParameterArns:
    Type: String
    Default: ""
    Description: The only SSM parameters that specs may look up or take an image from, with commas between them. End one with * for a prefix.
    AllowedPattern: '(arn:[a-z-]+:ssm:[a-z0-9*-]+:(\d{12})?:parameter/[^\s,]+(,arn:[a-z-]+:ssm:[a-z0-9*-]+:(\d{12})?:parameter/[^\s,]+)*)?'
  CheckFunctions:
    Type: String
    Default: ""
    Description: The names of the only Lambda functions that checks may call, with commas between them. A * stands for any text.
    AllowedPattern: '([\w*-]+(,[\w*-]+)*)?'
  ExtraTopicArn1:
    Type: String
    Default: ""
    Description: A topic that triggers may listen to.
    AllowedPattern: '(arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+)?'
  ExtraTopicArn2:
    Type: String
    Default: ""
    Description: A topic that triggers may listen to.
    AllowedPattern: '(arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+)?'
  ExtraTopicArn3:
    Type: String
    Default: ""
    Description: A topic that triggers may listen to.
    AllowedPattern: '(arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+)?'
  SlackSecretArn:
    Type: String
    Default: ""
    Description: The complete ARN of a secret that holds a Slack incoming webhook's URL. It hears of every spec.
    AllowedPattern: '(arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z0-9]{6})?'
  AmazonQTopicArn:
    Type: String
    Default: ""
    Description: A topic that Amazon Q Developer reads. It hears of every spec.
    AllowedPattern: '(arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+)?'
  ChatAbout:
    Type: String
    Default: ""
    Description: What those two hear, with commas between them. Any of failures, approvals, rollbacks, degraded and drift. Empty is all five.
    AllowedPattern: '((failures|approvals|rollbacks|degraded|drift)(,(failures|approvals|rollbacks|degraded|drift))*)?'
  ChatForScopes:
    Type: String
    Default: "false"
    Description: Deploys the chat function even without those two, for scopes that have chat of their own.
    AllowedValues: ["true", "false"]
  # `sam local invoke --env-vars` sets only the variables that a template declares.
  AwsEndpointUrl: {Type: String, Default: "", Description: A stand-in for AWS. Leave it empty in a deployed stack.}
  SpotUrl: {Type: String, Default: "", Description: A stand-in for Spot. Leave it empty in a deployed stack.}
  GcpUrl: {Type: String, Default: "", Description: A stand-in for Google Cloud. Leave it empty in a deployed stack.}

Conditions:
  NoSpotSecret: !Equals [!Ref SpotSecretArn, ""]
  NoGcpSecret: !Equals [!Ref GcpSecretArn, ""]
  NoGcpProject: !Equals [!Ref GcpProject, ""]
  NoPassRoles: !Equals [!Ref PassRoleArns, ""]
  AnyInstanceProfile: !Equals [!Ref InstanceProfiles, ""]
  NoGcpAudience: !Equals [!Ref GcpAudience, ""]
  NoGcpServiceAccount: !Equals [!Ref GcpServiceAccount, ""]
  NoLookUpSecrets: !Equals [!Ref LookUpSecretArns, ""]
  NoLookUpParameters: !Equals [!Ref LookUpParameterArns, ""]
  NoCheckFunctions: !Equals [!Ref CheckFunctions, ""]
  NoSlackSecret: !Equals [!Ref SlackSecretArn, ""]
  NoAmazonQTopic: !Equals [!Ref AmazonQTopicArn, ""]
  ChatAboutAll: !Equals [!Ref ChatAbout, ""]
  HasChat: !Not [!Equals [!Sub "${SlackSecretArn}${AmazonQTopicArn}${ChatForScopes}", "false"]]
  NoExtraTopics: !Equals [!Sub "${ExtraTopicArn1}${ExtraTopicArn2}${ExtraTopicArn3}", ""]
  HasExtraTopic1: !Not [!Equals [!Ref ExtraTopicArn1, ""]]
  HasExtraTopic2: !Not [!Equals [!Ref ExtraTopicArn2, ""]]
  HasExtraTopic3: !Not [!Equals [!Ref ExtraTopicArn3, ""]]
  # A dead-letter queue must be in its subscription's account and region. The added colons keep an empty parameter in range.
  Extra1IsLocal: !Equals
    - !Join [":", [!Select [3, !Split [":", !Sub "${ExtraTopicArn1}::::"]], !Select [4, !Split [":", !Sub "${ExtraTopicArn1}::::"]]]]
    - !Sub ${AWS::Region}:${AWS::AccountId}
  Extra2IsLocal: !Equals
    - !Join [":", [!Select [3, !Split [":", !Sub "${ExtraTopicArn2}::::"]], !Select [4, !Split [":", !Sub "${ExtraTopicArn2}::::"]]]]
    - !Sub ${AWS::Region}:${AWS::AccountId}
  Extra3IsLocal: !Equals
    - !Join [":", [!Select [3, !Split [":", !Sub "${ExtraTopicArn3}::::"]], !Select [4, !Split [":", !Sub "${ExtraTopicArn3}::::"]]]]
    - !Sub ${AWS::Region}:${AWS::AccountId}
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
      Environment:
        Variables:
          SPECDROP_BUCKET: !Ref BucketName
          SPECDROP_QUEUE_URL: !Ref Queue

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

  Trigger:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: 60
      MemorySize: 128
      Role: !GetAtt TriggerRole.Arn
      LoggingConfig: {LogGroup: !Ref TriggerLogs}
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt TriggerDeadLetters.Arn}
      Environment:
        Variables:
          SPECDROP_TABLE: !Ref Table
          SPECDROP_RESULTS_TOPIC: !Ref Results
          SPECDROP_QUEUE_URL: !Ref Queue
          SPECDROP_COMMAND_TOPIC: !Ref Commands
          SPECDROP_APPROVAL_TOPIC: !Ref Approvals
          SPECDROP_EVENTS_TOPIC: !Ref Events
          SPECDROP_SCOPES_PATH: !Sub /specdrop/${BucketName}/scopes
          SPECDROP_EXTRA_TOPICS: !If [NoExtraTopics, !Ref AWS::NoValue, !Sub "${ExtraTopicArn1},${ExtraTopicArn2},${ExtraTopicArn3}"]

  TriggerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: trigger
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt TriggerLogs.Arn}
              - {Effect: Allow, Action: ["dynamodb:Query", "dynamodb:PutItem"], Resource: !GetAtt Table.Arn}
              - {Effect: Allow, Action: "sqs:SendMessage", Resource: [!GetAtt Queue.Arn, !GetAtt TriggerDeadLetters.Arn]}
              - {Effect: Allow, Action: "sns:Publish", Resource: !Ref Results}
              - Effect: Allow
                Action: ssm:GetParametersByPath
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/specdrop/${BucketName}/scopes

  TriggerLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties: {RetentionInDays: 90}

  CommandsPermission:
    Type: AWS::Lambda::Permission
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !GetAtt Trigger.Arn, Principal: sns.amazonaws.com, SourceArn: !Ref Commands}

  CommandsSubscription:
    Type: AWS::SNS::Subscription
    DependsOn: CommandsPermission
    Properties: {Protocol: lambda, Endpoint: !GetAtt Trigger.Arn, TopicArn: !Ref Commands, RedrivePolicy: {deadLetterTargetArn: !GetAtt TriggerDeadLetters.Arn}}

  ApprovalsPermission:
    Type: AWS::Lambda::Permission
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !GetAtt Trigger.Arn, Principal: sns.amazonaws.com, SourceArn: !Ref Approvals}

  ApprovalsSubscription:
    Type: AWS::SNS::Subscription
    DependsOn: ApprovalsPermission
    Properties: {Protocol: lambda, Endpoint: !GetAtt Trigger.Arn, TopicArn: !Ref Approvals, RedrivePolicy: {deadLetterTargetArn: !GetAtt TriggerDeadLetters.Arn}}

  EventsPermission:
    Type: AWS::Lambda::Permission
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !GetAtt Trigger.Arn, Principal: sns.amazonaws.com, SourceArn: !Ref Events}

  EventsSubscription:
    Type: AWS::SNS::Subscription
    DependsOn: EventsPermission
    Properties: {Protocol: lambda, Endpoint: !GetAtt Trigger.Arn, TopicArn: !Ref Events, RedrivePolicy: {deadLetterTargetArn: !GetAtt TriggerDeadLetters.Arn}}

  Extra1Permission:
    Type: AWS::Lambda::Permission
    Condition: HasExtraTopic1
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !GetAtt Trigger.Arn, Principal: sns.amazonaws.com, SourceArn: !Ref ExtraTopicArn1}

  Extra1Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasExtraTopic1
    DependsOn: Extra1Permission
    Properties:
      Protocol: lambda
      Endpoint: !GetAtt Trigger.Arn
      TopicArn: !Ref ExtraTopicArn1
      Region: !Select [3, !Split [":", !Sub "${ExtraTopicArn1}:::"]]
      RedrivePolicy: !If [Extra1IsLocal, {deadLetterTargetArn: !GetAtt TriggerDeadLetters.Arn}, !Ref AWS::NoValue]

  Extra2Permission:
    Type: AWS::Lambda::Permission
    Condition: HasExtraTopic2
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !GetAtt Trigger.Arn, Principal: sns.amazonaws.com, SourceArn: !Ref ExtraTopicArn2}

  Extra2Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasExtraTopic2
    DependsOn: Extra2Permission
    Properties:
      Protocol: lambda
      Endpoint: !GetAtt Trigger.Arn
      TopicArn: !Ref ExtraTopicArn2
      Region: !Select [3, !Split [":", !Sub "${ExtraTopicArn2}:::"]]
      RedrivePolicy: !If [Extra2IsLocal, {deadLetterTargetArn: !GetAtt TriggerDeadLetters.Arn}, !Ref AWS::NoValue]

  Extra3Permission:
    Type: AWS::Lambda::Permission
    Condition: HasExtraTopic3
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !GetAtt Trigger.Arn, Principal: sns.amazonaws.com, SourceArn: !Ref ExtraTopicArn3}

  Extra3Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasExtraTopic3
    DependsOn: Extra3Permission
    Properties:
      Protocol: lambda
      Endpoint: !GetAtt Trigger.Arn
      TopicArn: !Ref ExtraTopicArn3
      Region: !Select [3, !Split [":", !Sub "${ExtraTopicArn3}:::"]]
      RedrivePolicy: !If [Extra3IsLocal, {deadLetterTargetArn: !GetAtt TriggerDeadLetters.Arn}, !Ref AWS::NoValue]

  Schedule:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: 300
      MemorySize: 128
      Role: !GetAtt ScheduleRole.Arn
      LoggingConfig: {LogGroup: !Ref ScheduleLogs}
      DeadLetterQueue: {Type: SQS, TargetArn: !GetAtt ScheduleDeadLetters.Arn}
      Environment:
        Variables:
          SPECDROP_TABLE: !Ref Table
          SPECDROP_RESULTS_TOPIC: !Ref Results
          SPECDROP_QUEUE_URL: !Ref Queue
          SPECDROP_BUCKET: !Ref BucketName

  ScheduleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: schedule
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt ScheduleLogs.Arn}
              - {Effect: Allow, Action: ["dynamodb:Query", "dynamodb:PutItem"], Resource: !GetAtt Table.Arn}
              - {Effect: Allow, Action: "sqs:SendMessage", Resource: [!GetAtt Queue.Arn, !GetAtt ScheduleDeadLetters.Arn]}
              - {Effect: Allow, Action: "sns:Publish", Resource: !Ref Results}
              - Effect: Allow
                Action: s3:ListBucket
                Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}
                Condition: {StringLike: {"s3:prefix": specs/*}}

  ScheduleLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties: {RetentionInDays: 90}

  ScheduleGroup:
    Type: AWS::Scheduler::ScheduleGroup

  SchedulerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: scheduler.amazonaws.com}
            Condition: {StringEquals: {"aws:SourceAccount": !Ref AWS::AccountId, "aws:SourceArn": !GetAtt ScheduleGroup.Arn}}
      Policies:
        - PolicyName: scheduler
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: "lambda:InvokeFunction", Resource: !GetAtt Schedule.Arn}
              - {Effect: Allow, Action: "sqs:SendMessage", Resource: !GetAtt ScheduleDeadLetters.Arn}

  Sweep:
    Type: AWS::Scheduler::Schedule
    DependsOn: Bucket # It first fires as soon as it exists.
    Properties:
      GroupName: !Ref ScheduleGroup
      ScheduleExpression: rate(15 minutes)
      FlexibleTimeWindow: {Mode: "OFF"}
      Target:
        Arn: !GetAtt Schedule.Arn
        RoleArn: !GetAtt SchedulerRole.Arn
        Input: '{"sweep": true}'
        DeadLetterConfig: {Arn: !GetAtt ScheduleDeadLetters.Arn}

  Worker:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: 120
      MemorySize: 1024
      # It follows a roll by waking itself, which Lambda would otherwise stop after 16 turns.
      RecursiveLoop: Allow
      Role: !GetAtt WorkerRole.Arn
      LoggingConfig: {LogGroup: !Ref WorkerLogs}
      Environment:
        Variables:
          # For a quicker cold start. Once it has started, the worker sets its own.
          GOGC: "400"
          SPECDROP_BUCKET: !Ref BucketName
          SPECDROP_STATE_BUCKET: !Ref StateBucket
          SPECDROP_TABLE: !Ref Table
          SPECDROP_RESULTS_TOPIC: !Ref Results
          SPECDROP_QUEUE_URL: !Ref Queue
          SPECDROP_SCHEDULE_GROUP: !Ref ScheduleGroup
          SPECDROP_SCHEDULE_TARGET: !GetAtt Schedule.Arn
          SPECDROP_SCHEDULE_ROLE: !GetAtt SchedulerRole.Arn
          SPECDROP_SCHEDULE_DEAD_LETTERS: !GetAtt ScheduleDeadLetters.Arn
          SPECDROP_SCOPES_PATH: !Sub /specdrop/${BucketName}/scopes
          SPECDROP_INSTANCE_PROFILES: !If [AnyInstanceProfile, !Ref AWS::NoValue, !Ref InstanceProfiles]
          SPECDROP_CHECK_FUNCTIONS: !If [NoCheckFunctions, !Ref AWS::NoValue, !Ref CheckFunctions]
          # Only so that it can refuse a look-up of it.
          SPECDROP_SLACK_SECRET: !If [NoSlackSecret, !Ref AWS::NoValue, !Ref SlackSecretArn]
          SPECDROP_SPOT_SECRET: !If [NoSpotSecret, !Ref AWS::NoValue, !Ref SpotSecretArn]
          SPECDROP_GCP_SECRET: !If [NoGcpSecret, !Ref AWS::NoValue, !Ref GcpSecretArn]
          SPECDROP_GCP_AUDIENCE: !If [NoGcpAudience, !Ref AWS::NoValue, !Ref GcpAudience]
          SPECDROP_GCP_SERVICE_ACCOUNT: !If [NoGcpServiceAccount, !Ref AWS::NoValue, !Ref GcpServiceAccount]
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
      ManagedPolicyArns: [!Ref FleetPolicy, !Ref AuxiliaryPolicy]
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
                  - !Sub arn:${AWS::Partition}:s3:::${BucketName}/previews/*
              - Effect: Allow
                Action: s3:PutObject
                Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}/plans/*
              - Effect: Allow
                Action: ["s3:PutObject", "s3:DeleteObject"]
                Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}/status/*
              - Effect: Allow
                Action: ["s3:GetBucketVersioning", "s3:ListBucketVersions"]
                Resource: !GetAtt StateBucket.Arn
              - Effect: Allow
                Action: ["s3:GetObject", "s3:PutObject", "s3:DeleteObjectVersion"]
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
                  - scheduler:CreateSchedule
                  - scheduler:UpdateSchedule
                  - scheduler:DeleteSchedule
                Resource: !Sub arn:${AWS::Partition}:scheduler:${AWS::Region}:${AWS::AccountId}:schedule/${ScheduleGroup}/*
              - Effect: Allow
                Action: iam:PassRole
                Resource: !GetAtt SchedulerRole.Arn
                Condition: {StringEquals: {"iam:PassedToService": scheduler.amazonaws.com}}
              - Effect: Allow
                Action: ssm:GetParametersByPath
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/specdrop/${BucketName}/scopes
              - !If
                - NoLookUpSecrets
                - !Ref AWS::NoValue
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Split [",", !Ref LookUpSecretArns]}
              - !If
                - NoLookUpParameters
                - !Ref AWS::NoValue
                - {Effect: Allow, Action: ["ssm:GetParameter", "ssm:GetParameters"], Resource: !Split [",", !Ref LookUpParameterArns]}
              - !If
                - NoPassRoles
                - !Ref AWS::NoValue
                - Effect: Allow
                  Action: iam:PassRole
                  Resource: !Split [",", !Ref PassRoleArns]
                  Condition: {StringEquals: {"iam:PassedToService": [codedeploy.amazonaws.com, autoscaling.amazonaws.com, ec2.amazonaws.com, ec2.amazonaws.com.cn]}}
              - !If
                - NoSpotSecret
                - !Ref AWS::NoValue
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref SpotSecretArn}
              - !If
                - NoGcpSecret
                - !Ref AWS::NoValue
                - {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref GcpSecretArn}

  # Managed policies leave the room for the role's inline ones to the scopes.
  # Generated by `go test ./infra/internal/fleetpolicy -update`. Do not edit from here to the end of the fleet policy.
  FleetPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Manage CodeDeploy, Auto Scaling and launch templates for specdrop
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - codedeploy:CreateApplication
              - codedeploy:GetApplication
              - codedeploy:BatchGetApplications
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
              - codedeploy:CreateDeployment
              - codedeploy:GetDeployment
              - codedeploy:BatchGetDeployments
              - codedeploy:ListDeployments
              - codedeploy:RegisterApplicationRevision
              - codedeploy:GetApplicationRevision
              - codedeploy:ListTagsForResource
              - codedeploy:TagResource
              - codedeploy:UntagResource
            Resource:
              - !Sub arn:${AWS::Partition}:codedeploy:*:${AWS::AccountId}:application:*
              - !Sub arn:${AWS::Partition}:codedeploy:*:${AWS::AccountId}:deploymentconfig:*
              - !Sub arn:${AWS::Partition}:codedeploy:*:${AWS::AccountId}:deploymentgroup:*
          # IAM cannot limit these to a resource.
          - Effect: Allow
            Action:
              - codedeploy:ContinueDeployment
              - codedeploy:StopDeployment
              - codedeploy:ListDeploymentTargets
              - codedeploy:BatchGetDeploymentTargets
            Resource: "*"
          - Effect: Allow
            Action:
              - autoscaling:CreateAutoScalingGroup
              - autoscaling:UpdateAutoScalingGroup
              - autoscaling:DeleteAutoScalingGroup
              - autoscaling:CreateOrUpdateTags
              - autoscaling:DeleteTags
              - autoscaling:SetInstanceProtection
              - autoscaling:SuspendProcesses
              - autoscaling:ResumeProcesses
              - autoscaling:AttachLoadBalancers
              - autoscaling:AttachLoadBalancerTargetGroups
              - autoscaling:AttachTrafficSources
              - autoscaling:DetachLoadBalancers
              - autoscaling:DetachLoadBalancerTargetGroups
              - autoscaling:DetachTrafficSources
              - autoscaling:EnableMetricsCollection
              - autoscaling:DisableMetricsCollection
              - autoscaling:PutNotificationConfiguration
              - autoscaling:DeleteNotificationConfiguration
              - autoscaling:StartInstanceRefresh
              - autoscaling:CancelInstanceRefresh
              - autoscaling:RollbackInstanceRefresh
              - autoscaling:PutLifecycleHook
              - autoscaling:DeleteLifecycleHook
              - autoscaling:PutScalingPolicy
              - autoscaling:DeletePolicy
              - autoscaling:PutScheduledUpdateGroupAction
              - autoscaling:DeleteScheduledAction
              - autoscaling:PutWarmPool
              - autoscaling:DeleteWarmPool
            Resource: !Sub arn:${AWS::Partition}:autoscaling:*:${AWS::AccountId}:autoScalingGroup:*
          - Effect: Allow
            Action:
              - autoscaling:CreateLaunchConfiguration
              - autoscaling:DeleteLaunchConfiguration
            Resource: !Sub arn:${AWS::Partition}:autoscaling:*:${AWS::AccountId}:launchConfiguration:*
          # IAM cannot limit these to a resource.
          - Effect: Allow
            Action:
              - autoscaling:DescribeAutoScalingGroups
              - autoscaling:DescribeInstanceRefreshes
              - autoscaling:DescribeLaunchConfigurations
              - autoscaling:DescribeLifecycleHooks
              - autoscaling:DescribeNotificationConfigurations
              - autoscaling:DescribePolicies
              - autoscaling:DescribeScalingActivities
              - autoscaling:DescribeScheduledActions
              - autoscaling:DescribeTrafficSources
              - autoscaling:DescribeWarmPool
            Resource: "*"
          # An account's first group makes this role.
          - Effect: Allow
            Action: iam:CreateServiceLinkedRole
            Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/autoscaling.amazonaws.com/*
            Condition: {"StringEquals": {"iam:AWSServiceName": "autoscaling.amazonaws.com"}}
          - Effect: Allow
            Action:
              - ec2:CreateLaunchTemplate
              - ec2:CreateLaunchTemplateVersion
              - ec2:DeleteLaunchTemplate
              - ec2:CreateTags
              - ec2:DeleteTags
            Resource: !Sub arn:${AWS::Partition}:ec2:*:${AWS::AccountId}:launch-template/*
          # All but the first two are what Auto Scaling checks on whoever creates a launch configuration.
          - Effect: Allow
            Action:
              - ec2:DescribeLaunchTemplates
              - ec2:DescribeLaunchTemplateVersions
              - ec2:DescribeImages
              - ec2:DescribeInstances
              - ec2:DescribeInstanceAttribute
              - ec2:DescribeKeyPairs
              - ec2:DescribeSecurityGroups
              - ec2:DescribeSpotInstanceRequests
              - ec2:DescribeVpcClassicLink
            Resource: "*"
          # Auto Scaling checks that its caller could launch the template. Images and subnets may belong to other accounts.
          - Effect: Allow
            Action: ec2:RunInstances
            Resource: "*"
          - Effect: Allow
            Action: ec2:CreateTags
            Resource: "*"
            Condition: {"StringEquals": {"ec2:CreateAction": "RunInstances"}}
          # A template's image may be one of AWS's public parameters. The account's own must be among those that specs may look up.
          - Effect: Allow
            Action: ssm:GetParameters
            Resource: !Sub arn:${AWS::Partition}:ssm:*::parameter/aws/service/*
          # Auto Scaling checks these on whoever attaches a VPC Lattice target group.
          - Effect: Allow
            Action:
              - vpc-lattice:RegisterTargets
              - vpc-lattice:DeregisterTargets
              - vpc-lattice:GetTargetGroup
              - vpc-lattice:ListTargets
            Resource: !Sub arn:${AWS::Partition}:vpc-lattice:*:${AWS::AccountId}:targetgroup/*
          # Auto Scaling may check these on whoever attaches a load balancer.
          - Effect: Allow
            Action:
              - elasticloadbalancing:DescribeLoadBalancers
              - elasticloadbalancing:DescribeTargetGroups
            Resource: "*"
          # DescribeAlarms gives composite alarms only for *. GetMetricData is for checks, and for a forecast from custom metrics.
          - Effect: Allow
            Action:
              - cloudwatch:DescribeAlarms
              - cloudwatch:GetMetricData
            Resource: "*"
          - !If
            - AnyInstanceProfile
            - !Ref AWS::NoValue
            - Effect: Deny
              Action: ec2:RunInstances
              Resource: !Sub arn:${AWS::Partition}:ec2:*:*:instance/*
              Condition:
                "Null": {"ec2:InstanceProfile": "false"}
                ArnNotLike:
                  ec2:InstanceProfile: !Split [",", !Sub ["arn:*:iam::*:instance-profile*/${Names}", {Names: !Join [",arn:*:iam::*:instance-profile*/", !Split [",", !Ref InstanceProfiles]]}]]

  AuxiliaryPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Manage alarms and target groups, make look-ups and call checks for specdrop
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - cloudwatch:ListTagsForResource
              - cloudwatch:PutMetricAlarm
              - cloudwatch:DeleteAlarms
              - cloudwatch:TagResource
              - cloudwatch:UntagResource
            Resource: !Sub arn:${AWS::Partition}:cloudwatch:*:${AWS::AccountId}:alarm:*
          # An alarm with a PromQL query names the data that it reads.
          - Effect: Allow
            Action: cloudwatch:PutMetricAlarm
            Resource: !Sub arn:${AWS::Partition}:cloudwatch:*:${AWS::AccountId}:dataset/*
          # No spec may take over and silence the alarms that watch specdrop itself.
          - Effect: Deny
            Action:
              - cloudwatch:PutMetricAlarm
              - cloudwatch:DeleteAlarms
              - cloudwatch:TagResource
              - cloudwatch:UntagResource
            Resource: !Sub arn:${AWS::Partition}:cloudwatch:*:${AWS::AccountId}:alarm:*
            Condition: {"StringEquals": {"aws:ResourceTag/specdrop-own-alarm": "true"}}
          # An alarm's EC2 action would let a spec stop or terminate any instance in the account.
          - Effect: Deny
            Action: cloudwatch:PutMetricAlarm
            Resource: !Sub arn:${AWS::Partition}:cloudwatch:*:${AWS::AccountId}:alarm:*
            Condition: {"ForAnyValue:StringLike": {"cloudwatch:AlarmActions": ["arn:*:automate:*","arn:*:swf:*"]}}
          # An account's first alarm that opens an OpsItem or an incident makes this role.
          - Effect: Allow
            Action: iam:CreateServiceLinkedRole
            Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/ssm.alarms.cloudwatch.amazonaws.com/*
            Condition: {"StringEquals": {"iam:AWSServiceName": "ssm.alarms.cloudwatch.amazonaws.com"}}
          - Effect: Allow
            Action:
              - elasticloadbalancing:CreateTargetGroup
              - elasticloadbalancing:ModifyTargetGroup
              - elasticloadbalancing:ModifyTargetGroupAttributes
              - elasticloadbalancing:DeleteTargetGroup
              - elasticloadbalancing:RegisterTargets
              - elasticloadbalancing:DeregisterTargets
              - elasticloadbalancing:AddTags
              - elasticloadbalancing:RemoveTags
            Resource: !Sub arn:${AWS::Partition}:elasticloadbalancing:*:${AWS::AccountId}:targetgroup/*
          # An account's first target group makes this role.
          - Effect: Allow
            Action: iam:CreateServiceLinkedRole
            Resource: !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/aws-service-role/elasticloadbalancing.amazonaws.com/*
            Condition: {"StringEquals": {"iam:AWSServiceName": "elasticloadbalancing.amazonaws.com"}}
          # IAM cannot limit these to a resource.
          - Effect: Allow
            Action:
              - elasticloadbalancing:DescribeTargetGroupAttributes
              - elasticloadbalancing:DescribeTargetHealth
              - elasticloadbalancing:DescribeTags
            Resource: "*"
          # For look-ups, and for what is checked on whoever makes a target group. A shared VPC belongs to another account.
          - Effect: Allow
            Action:
              - ec2:DescribeAvailabilityZones
              - ec2:DescribeInternetGateways
              - ec2:DescribeRouteTables
              - ec2:DescribeSubnets
              - ec2:DescribeVpcs
              - ec2:DescribeVpcAttribute
            Resource: "*"
          # IAM cannot limit these look-ups to a resource.
          - Effect: Allow
            Action:
              - cloudformation:ListExports
              - sns:ListTopics
            Resource: "*"
          - Effect: Allow
            Action: sns:ListTagsForResource
            Resource: !Sub arn:${AWS::Partition}:sns:*:${AWS::AccountId}:*
          - Effect: Allow
            Action:
              - iam:GetRole
              - iam:GetInstanceProfile
            Resource:
              - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:role/*
              - !Sub arn:${AWS::Partition}:iam::${AWS::AccountId}:instance-profile/*
          - !If
            - NoCheckFunctions
            - !Ref AWS::NoValue
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: !Split [",", !Sub ["arn:*:lambda:*:*:function:${Names}", {Names: !Join [",arn:*:lambda:*:*:function:", !Split [",", !Ref CheckFunctions]]}]]
              Condition: {StringEquals: {"aws:ResourceAccount": !Ref AWS::AccountId}}
          - !If
            - NoCheckFunctions
            - !Ref AWS::NoValue
            - Effect: Allow
              Action: lambda:InvokeFunction
              Resource: !Split [",", !Sub ["arn:*:lambda:*:*:function:${Names}:*", {Names: !Join [":*,arn:*:lambda:*:*:function:", !Split [",", !Ref CheckFunctions]]}]]
              Condition: {StringEquals: {"aws:ResourceAccount": !Ref AWS::AccountId}}
  # The end of the fleet policy.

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
      LoggingConfiguration: {DestinationBucketName: !Ref AccessLogs, LogFilePrefix: spec-bucket/}
      LifecycleConfiguration:
        Rules:
          - {Status: Enabled, Prefix: status/, NoncurrentVersionExpiration: {NoncurrentDays: 7}, ExpiredObjectDeleteMarker: true}
          - {Status: Enabled, Prefix: previews/, ExpirationInDays: 1, NoncurrentVersionExpiration: {NoncurrentDays: 1}, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}}
          - {Status: Enabled, Prefix: plans/, ExpirationInDays: 1, NoncurrentVersionExpiration: {NoncurrentDays: 1}, AbortIncompleteMultipartUpload: {DaysAfterInitiation: 1}}
      NotificationConfiguration:
        LambdaConfigurations:
          - {Event: "s3:ObjectCreated:*", Function: !GetAtt Upload.Arn, Filter: {S3Key: {Rules: [{Name: prefix, Value: specs/}]}}}
          - {Event: "s3:ObjectRemoved:*", Function: !GetAtt Upload.Arn, Filter: {S3Key: {Rules: [{Name: prefix, Value: specs/}]}}}
          - {Event: "s3:LifecycleExpiration:*", Function: !GetAtt Upload.Arn, Filter: {S3Key: {Rules: [{Name: prefix, Value: specs/}]}}}
          - {Event: "s3:ObjectCreated:*", Function: !GetAtt Upload.Arn, Filter: {S3Key: {Rules: [{Name: prefix, Value: previews/}]}}}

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
          - Effect: Deny
            Principal: {AWS: "*"}
            Action: [s3:PutObject, s3:DeleteObject, s3:DeleteObjectVersion]
            Resource: [!Sub "arn:${AWS::Partition}:s3:::${BucketName}/status/*", !Sub "arn:${AWS::Partition}:s3:::${BucketName}/plans/*"]
            Condition: {ArnNotEquals: {"aws:PrincipalArn": !GetAtt WorkerRole.Arn}}

  StateBucket:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LoggingConfiguration: {DestinationBucketName: !Ref AccessLogs, LogFilePrefix: state-bucket/}
      # The worker removes single versions, so that a delete which lands late cannot take a blob that has been put again.
      VersioningConfiguration: {Status: Enabled}
      LifecycleConfiguration: {Rules: [{Status: Enabled, NoncurrentVersionExpiration: {NoncurrentDays: 1}, ExpiredObjectDeleteMarker: true}]}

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
          - Effect: Deny
            Principal: {AWS: "*"}
            Action: [s3:PutObject, s3:DeleteObject, s3:DeleteObjectVersion]
            Resource: !Sub ${StateBucket.Arn}/*
            Condition: {ArnNotEquals: {"aws:PrincipalArn": !GetAtt WorkerRole.Arn}}

  AccessLogs:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration: [{ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}}]
      PublicAccessBlockConfiguration: {BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true}
      LifecycleConfiguration: {Rules: [{Status: Enabled, ExpirationInDays: 90}]}

  AccessLogsPolicy:
    Type: AWS::S3::BucketPolicy
    Properties:
      Bucket: !Ref AccessLogs
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Principal: {AWS: "*"}
            Action: s3:*
            Resource: [!GetAtt AccessLogs.Arn, !Sub "${AccessLogs.Arn}/*"]
            Condition: {Bool: {"aws:SecureTransport": "false"}}
          - Effect: Allow
            Principal: {Service: logging.s3.amazonaws.com}
            Action: s3:PutObject
            Resource: !Sub ${AccessLogs.Arn}/*
            Condition: {ArnEquals: {"aws:SourceArn": [!Sub "arn:${AWS::Partition}:s3:::${BucketName}", !GetAtt StateBucket.Arn]}}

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

  TriggerDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  ScheduleDeadLetters:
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

  TriggerDeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref TriggerDeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: {AWS: "*"}, Action: "sqs:*", Resource: !GetAtt TriggerDeadLetters.Arn, Condition: {Bool: {"aws:SecureTransport": "false"}}}
          - Effect: Allow
            Principal: {Service: sns.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt TriggerDeadLetters.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !Ref Commands
                  - !Ref Approvals
                  - !Ref Events
                  - !If [Extra1IsLocal, !Ref ExtraTopicArn1, !Ref AWS::NoValue]
                  - !If [Extra2IsLocal, !Ref ExtraTopicArn2, !Ref AWS::NoValue]
                  - !If [Extra3IsLocal, !Ref ExtraTopicArn3, !Ref AWS::NoValue]

  ScheduleDeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref ScheduleDeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: {AWS: "*"}, Action: "sqs:*", Resource: !GetAtt ScheduleDeadLetters.Arn, Condition: {Bool: {"aws:SecureTransport": "false"}}}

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

  Commands:
    Type: AWS::SNS::Topic

  CommandsPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref Commands]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: "*", Action: "sns:Publish", Resource: !Ref Commands, Condition: {Bool: {"aws:SecureTransport": "false"}}}

  Approvals:
    Type: AWS::SNS::Topic

  ApprovalsPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref Approvals]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: "*", Action: "sns:Publish", Resource: !Ref Approvals, Condition: {Bool: {"aws:SecureTransport": "false"}}}

  Events:
    Type: AWS::SNS::Topic

  EventsPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref Events]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: TlsOnly, Effect: Deny, Principal: "*", Action: "sns:Publish", Resource: !Ref Events, Condition: {Bool: {"aws:SecureTransport": "false"}}}
          - Sid: Alarms
            Effect: Allow
            Principal: {Service: cloudwatch.amazonaws.com}
            Action: sns:Publish
            Resource: !Ref Events
            Condition: {StringEquals: {"aws:SourceAccount": !Ref AWS::AccountId}}

  Alarms:
    Type: AWS::SNS::Topic

  AlarmsPolicy:
    Type: AWS::SNS::TopicPolicy
    Properties:
      Topics: [!Ref Alarms]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Sid: TlsOnly, Effect: Deny, Principal: "*", Action: "sns:Publish", Resource: !Ref Alarms, Condition: {Bool: {"aws:SecureTransport": "false"}}}
          - Sid: Alarms
            Effect: Allow
            Principal: {Service: cloudwatch.amazonaws.com}
            Action: sns:Publish
            Resource: !Ref Alarms
            Condition: {StringEquals: {"aws:SourceAccount": !Ref AWS::AccountId}}

  UploadDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A specdrop dead-letter queue holds a message. Redrive or delete it.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt UploadDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  UploadErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A specdrop function failed or timed out. Read its log.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Upload}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  TriggerDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A specdrop dead-letter queue holds a message. Redrive or delete it.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt TriggerDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  TriggerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A specdrop function failed or timed out. Read its log.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Trigger}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  ScheduleDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A specdrop dead-letter queue holds a message. Redrive or delete it.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt ScheduleDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  ScheduleErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A specdrop function failed or timed out. Read its log.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Schedule}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  WorkerDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A specdrop dead-letter queue holds a message. Redrive or delete it.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt WorkerDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  WorkerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A specdrop function failed or timed out. Read its log.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Worker}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  QueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A wake-up has waited for 20 minutes. The worker is throttled, failing or behind.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt Queue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 1200
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  WakeUpsFailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Wake-ups have been failing for 15 minutes. The worker's log names the spec.
      AlarmActions: [!Ref Alarms]
      Namespace: Specdrop
      MetricName: WakeUpsFailed
      Dimensions: [{Name: Installation, Value: !Ref Table}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  RevisionsFailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A revision failed or was rolled back. Run specdrop status.
      AlarmActions: [!Ref Alarms]
      Namespace: Specdrop
      MetricName: RevisionsFailed
      Dimensions: [{Name: Installation, Value: !Ref Table}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  ScheduledCommandsFailedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A scheduled command failed, so a fleet may be at the wrong size. The worker's log names the spec. Run specdrop history.
      AlarmActions: [!Ref Alarms]
      Namespace: Specdrop
      MetricName: ScheduledCommandsFailed
      Dimensions: [{Name: Installation, Value: !Ref Table}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  # Each sweep counts a degraded fleet again, so 35 minutes outlast one sweep that is missed.
  FleetsDegradedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A fleet has been short of healthy instances for 10 minutes. The worker's log names it, and specdrop status gives the cause.
      AlarmActions: [!Ref Alarms]
      Namespace: Specdrop
      MetricName: FleetsDegraded
      Dimensions: [{Name: Installation, Value: !Ref Table}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 7
      DatapointsToAlarm: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  SweepStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No sweep has ended for 45 minutes, so lost events and drift go unnoticed.
      AlarmActions: [!Ref Alarms]
      Namespace: Specdrop
      MetricName: SpecsSwept
      Dimensions: [{Name: Installation, Value: !Ref Table}]
      Statistic: SampleCount
      Period: 300
      EvaluationPeriods: 9
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Properties:
      DashboardBody: !Sub |
        {"widgets": [
          {"type": "alarm", "width": 24, "height": 4, "properties": {"title": "Alarms", "alarms": [
            "${UploadDeadLettersAlarm.Arn}", "${UploadErrorsAlarm.Arn}", "${TriggerDeadLettersAlarm.Arn}", "${TriggerErrorsAlarm.Arn}",
            "${ScheduleDeadLettersAlarm.Arn}", "${ScheduleErrorsAlarm.Arn}", "${WorkerDeadLettersAlarm.Arn}", "${WorkerErrorsAlarm.Arn}",
            "${QueueAgeAlarm.Arn}", "${WakeUpsFailedAlarm.Arn}", "${RevisionsFailedAlarm.Arn}", "${ScheduledCommandsFailedAlarm.Arn}",
            "${FleetsDegradedAlarm.Arn}", "${SweepStoppedAlarm.Arn}"]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Revisions", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["Specdrop", "RevisionsReady", "Installation", "${Table}"],
            ["Specdrop", "RevisionsFailed", "Installation", "${Table}"],
            ["Specdrop", "UploadsInvalid", "Installation", "${Table}"],
            ["Specdrop", "ApprovalsAsked", "Installation", "${Table}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Commands", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["Specdrop", "CommandsDone", "Installation", "${Table}"],
            ["Specdrop", "CommandsRefused", "Installation", "${Table}"],
            ["Specdrop", "CommandsFailed", "Installation", "${Table}"],
            ["Specdrop", "ScheduledCommandsFailed", "Installation", "${Table}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Reports of degraded fleets", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["Specdrop", "FleetsDegraded", "Installation", "${Table}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Sweeps and drift", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["Specdrop", "SpecsSwept", "Installation", "${Table}"],
            ["Specdrop", "DriftEvents", "Installation", "${Table}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Errors", "region": "${AWS::Region}", "stat": "Sum", "metrics": [
            ["AWS/Lambda", "Errors", "FunctionName", "${Upload}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${Trigger}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${Schedule}"],
            ["AWS/Lambda", "Errors", "FunctionName", "${Worker}"],
            ["Specdrop", "WakeUpsFailed", "Installation", "${Table}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Oldest wake-up, in seconds", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["AWS/SQS", "ApproximateAgeOfOldestMessage", "QueueName", "${Queue.QueueName}"]]}},
          {"type": "metric", "width": 8, "height": 6, "properties": {"title": "Dead letters", "region": "${AWS::Region}", "stat": "Maximum", "metrics": [
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${UploadDeadLetters.QueueName}"],
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${TriggerDeadLetters.QueueName}"],
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${ScheduleDeadLetters.QueueName}"],
            ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${WorkerDeadLetters.QueueName}"]]}}
        ]}

  Chat:
    Type: AWS::Serverless::Function
    Condition: HasChat
    Metadata: {BuildMethod: makefile}
    Properties:
      Timeout: 60
      MemorySize: 128
      Role: !GetAtt ChatRole.Arn
      LoggingConfig: {LogGroup: !Ref ChatLogs}
      Environment:
        Variables:
          SPECDROP_TABLE: !Ref Table
          SPECDROP_SCOPES_PATH: !Sub /specdrop/${BucketName}/scopes
          SPECDROP_SLACK_SECRET: !If [NoSlackSecret, !Ref AWS::NoValue, !Ref SlackSecretArn]
          SPECDROP_AMAZON_Q_TOPIC: !If [NoAmazonQTopic, !Ref AWS::NoValue, !Ref AmazonQTopicArn]
          SPECDROP_CHAT_ABOUT: !If [ChatAboutAll, !Ref AWS::NoValue, !Ref ChatAbout]
      Events:
        Results:
          Type: SQS
          Properties:
            Queue: !GetAtt ChatQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 2}

  ChatRole:
    Type: AWS::IAM::Role
    Condition: HasChat
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement: [{Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}]
      Policies:
        - PolicyName: chat
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - {Effect: Allow, Action: ["logs:CreateLogStream", "logs:PutLogEvents"], Resource: !GetAtt ChatLogs.Arn}
              - {Effect: Allow, Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"], Resource: !GetAtt ChatQueue.Arn}
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:PutItem"]
                Resource: !GetAtt Table.Arn
                Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["chat#*"]}}
              - Effect: Allow
                Action: ssm:GetParametersByPath
                Resource: !Sub arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/specdrop/${BucketName}/scopes
              - !If [NoSlackSecret, !Ref AWS::NoValue, {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref SlackSecretArn}]
              - !If [NoAmazonQTopic, !Ref AWS::NoValue, {Effect: Allow, Action: "sns:Publish", Resource: !Ref AmazonQTopicArn}]

  ChatLogs:
    Type: AWS::Logs::LogGroup
    Condition: HasChat
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties: {RetentionInDays: 90}

  # Chat has a queue of its own, so that it can fall behind without the worker knowing.
  ChatSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasChat
    DependsOn: [ChatQueuePolicy, ChatDeadLettersPolicy]
    Properties:
      Protocol: sqs
      Endpoint: !GetAtt ChatQueue.Arn
      TopicArn: !Ref Results
      RawMessageDelivery: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ChatDeadLetters.Arn}

  ChatQueue:
    Type: AWS::SQS::Queue
    Condition: HasChat
    Properties:
      # A result that did not go comes again after this, for an hour in all. By then a dead sender's claim on it has ended.
      VisibilityTimeout: 120
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ChatDeadLetters.Arn, maxReceiveCount: 30}

  ChatDeadLetters:
    Type: AWS::SQS::Queue
    Condition: HasChat
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  ChatQueuePolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: HasChat
    Properties:
      Queues: [!Ref ChatQueue]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: {AWS: "*"}, Action: "sqs:*", Resource: !GetAtt ChatQueue.Arn, Condition: {Bool: {"aws:SecureTransport": "false"}}}
          - Effect: Allow
            Principal: {Service: sns.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt ChatQueue.Arn
            Condition: {ArnEquals: {"aws:SourceArn": !Ref Results}}

  ChatDeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Condition: HasChat
    Properties:
      Queues: [!Ref ChatDeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: {AWS: "*"}, Action: "sqs:*", Resource: !GetAtt ChatDeadLetters.Arn, Condition: {Bool: {"aws:SecureTransport": "false"}}}
          - Effect: Allow
            Principal: {Service: sns.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt ChatDeadLetters.Arn
            Condition: {ArnEquals: {"aws:SourceArn": !Ref Results}}

  ChatDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasChat
    Properties:
      AlarmDescription: A specdrop dead-letter queue holds a message. Redrive or delete it.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt ChatDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  ChatErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasChat
    Properties:
      AlarmDescription: A specdrop function failed or timed out. Read its log.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/Lambda
      MetricName: Errors
      Dimensions: [{Name: FunctionName, Value: !Ref Chat}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  ChatQueueAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasChat
    Properties:
      AlarmDescription: A result has waited for 10 minutes to reach chat. The chat function's log says why.
      AlarmActions: [!Ref Alarms]
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions: [{Name: QueueName, Value: !GetAtt ChatQueue.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  ReadPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Read specs, status and history, and ask for previews
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource:
              - !Sub arn:${AWS::Partition}:s3:::${BucketName}/specs/*
              - !Sub arn:${AWS::Partition}:s3:::${BucketName}/status/*
              - !Sub arn:${AWS::Partition}:s3:::${BucketName}/previews/*
              - !Sub arn:${AWS::Partition}:s3:::${BucketName}/plans/*
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}/previews/*
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Table}
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["history#*"]}}
          - Effect: Allow
            Action: dynamodb:GetItem
            Resource: !Sub arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Table}
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": ["receipt#*"]}}

  DropPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Drop and delete specs
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["s3:PutObject", "s3:DeleteObject"]
            Resource: !Sub arn:${AWS::Partition}:s3:::${BucketName}/specs/*

  CommandPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Send every command but approve and forget
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sns:Publish", Resource: [!Ref Commands, !Ref Events]}

  ApprovePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Approve plans, and send every other command
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sns:Publish", Resource: !Ref Approvals}

# Each description is an environment variable. scope.yaml imports what is exported.
Outputs:
  SpecdropBucket: {Description: SPECDROP_BUCKET, Value: !Ref BucketName, Export: {Name: !Sub "${AWS::StackName}-Bucket"}}
  SpecdropStateBucket: {Description: SPECDROP_STATE_BUCKET, Value: !Ref StateBucket}
  SpecdropTable: {Description: SPECDROP_TABLE, Value: !Ref Table, Export: {Name: !Sub "${AWS::StackName}-Table"}}
  SpecdropQueueUrl: {Description: SPECDROP_QUEUE_URL, Value: !Ref Queue}
  SpecdropResultsTopic: {Description: SPECDROP_RESULTS_TOPIC, Value: !Ref Results}
  SpecdropCommandTopic: {Description: SPECDROP_COMMAND_TOPIC, Value: !Ref Commands}
  SpecdropApprovalTopic: {Description: SPECDROP_APPROVAL_TOPIC, Value: !Ref Approvals}
  SpecdropEventsTopic: {Description: SPECDROP_EVENTS_TOPIC, Value: !Ref Events}
  SpecdropScheduleGroup: {Description: SPECDROP_SCHEDULE_GROUP, Value: !Ref ScheduleGroup}
  SpecdropScheduleTarget: {Description: SPECDROP_SCHEDULE_TARGET, Value: !GetAtt Schedule.Arn}
  SpecdropScheduleRole: {Description: SPECDROP_SCHEDULE_ROLE, Value: !GetAtt SchedulerRole.Arn}
  SpecdropScheduleDeadLetters: {Description: SPECDROP_SCHEDULE_DEAD_LETTERS, Value: !GetAtt ScheduleDeadLetters.Arn}
  SpecdropScopesPath: {Description: SPECDROP_SCOPES_PATH, Value: !Sub "/specdrop/${BucketName}/scopes"}
  SpecdropAlarmTopic: {Description: SPECDROP_ALARM_TOPIC, Value: !Ref Alarms, Export: {Name: !Sub "${AWS::StackName}-AlarmTopic"}}
  SpecdropDashboard: {Description: SPECDROP_DASHBOARD, Value: !Ref Dashboard}
  SpecdropTriggerFunction: {Description: SPECDROP_TRIGGER_FUNCTION, Value: !GetAtt Trigger.Arn, Export: {Name: !Sub "${AWS::StackName}-TriggerFunction"}}
  SpecdropWorkerRole: {Description: SPECDROP_WORKER_ROLE, Value: !GetAtt WorkerRole.Arn, Export: {Name: !Sub "${AWS::StackName}-WorkerRole"}}
  SpecdropChatQueueUrl: {Condition: HasChat, Description: SPECDROP_CHAT_QUEUE_URL, Value: !Ref ChatQueue}
  SpecdropChatRole: {Condition: HasChat, Description: SPECDROP_CHAT_ROLE, Value: !GetAtt ChatRole.Arn, Export: {Name: !Sub "${AWS::StackName}-ChatRole"}}
  SpecdropReadPolicy: {Description: SPECDROP_READ_POLICY, Value: !Ref ReadPolicy}
  SpecdropDropPolicy: {Description: SPECDROP_DROP_POLICY, Value: !Ref DropPolicy}
  SpecdropCommandPolicy: {Description: SPECDROP_COMMAND_POLICY, Value: !Ref CommandPolicy}
  SpecdropApprovePolicy: {Description: SPECDROP_APPROVE_POLICY, Value: !Ref ApprovePolicy}

# One scope of the stack that template.yaml made. Deploy it once for each scope, in that stack's account and region.
# It is the same as a scope of the CDK construct in infra/. A test there compares the two.
AWSTemplateFormatVersion: "2010-09-09"
Description: specdrop scope

# The patterns let through only what makes a scope that specdrop can read. Lists have commas between their items.
Parameters:
  MainStack:
    Type: String
    Default: specdrop
    Description: The name of the stack that template.yaml made.
  Prefix:
    Type: String
    Description: A folder under specs/, such as shop/. Prefixes cannot nest.
    AllowedPattern: '(?!specs/)([A-Za-z0-9][\w.-]*/)+'
    MaxLength: 100
  RoleArn:
    Type: String
    Default: ""
    Description: The role to assume for every call to AWS. Without one, the worker's own role serves.
    AllowedPattern: '(arn:[a-z-]+:iam::\d{12}:role/[\w+=.@/-]+)?'
  Regions:
    Type: String
    Default: ""
    Description: The only regions that specs may use. Empty allows all.
    AllowedPattern: '[\w+=.@/:*,-]*'
  InstanceProfiles:
    Type: String
    Default: ""
    Description: The names of the instance profiles that specs may use.
    AllowedPattern: '[\w+=.@/:*,-]*'
  ServiceRoles:
    Type: String
    Default: ""
    Description: The names of the roles that specs may give to services.
    AllowedPattern: '[\w+=.@/:*,-]*'
  ServiceAccounts:
    Type: String
    Default: ""
    Description: The emails of the Google service accounts that specs may use.
    AllowedPattern: '[\w+=.@/:*,-]*'
  Secrets:
    Type: String
    Default: ""
    Description: The names of the secrets that specs may look up.
    AllowedPattern: '[\w+=.@/:*,-]*'
  Parameters:
    Type: String
    Default: ""
    Description: The names of the SSM parameters that specs may look up.
    AllowedPattern: '[\w+=.@/:*,-]*'
  Functions:
    Type: String
    Default: ""
    Description: The names of the Lambda functions that checks may call.
    AllowedPattern: '([\w*-]+(,[\w*-]+)*)?'
  GcpProjects:
    Type: String
    Default: ""
    Description: The Google projects that specs may use, the default first.
    AllowedPattern: '[\w+=.@/:*,-]*'
  SpotAccount:
    Type: String
    Default: ""
    Description: The only Spot account that specs may use.
    AllowedPattern: '(act-[0-9a-z]+)?'
  SpotSecretArn:
    Type: String
    Default: ""
    Description: The complete ARN of a secret with that account's token. Without one, the stack's token serves.
    AllowedPattern: '(arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z0-9]{6})?'
  TopicArn1:
    Type: String
    Default: ""
    Description: A topic that this scope's triggers may listen to.
    AllowedPattern: '(arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+)?'
  TopicArn2:
    Type: String
    Default: ""
    Description: A topic that this scope's triggers may listen to.
    AllowedPattern: '(arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+)?'
  TopicArn3:
    Type: String
    Default: ""
    Description: A topic that this scope's triggers may listen to.
    AllowedPattern: '(arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+)?'
  Approval:
    Type: String
    Default: ""
    Description: The lowest approval mode.
    AllowedValues: ["", never, destructive, always]
  SlackSecretArn:
    Type: String
    Default: ""
    Description: The complete ARN of a secret that holds a Slack incoming webhook's URL. It hears of this scope's specs alone.
    AllowedPattern: '(arn:[a-z-]+:secretsmanager:[a-z0-9-]+:\d{12}:secret:[\w/+=.@-]+-[A-Za-z0-9]{6})?'
  AmazonQTopicArn:
    Type: String
    Default: ""
    Description: A topic that Amazon Q Developer reads. It hears of this scope's specs alone.
    AllowedPattern: '(arn:[a-z-]+:sns:[a-z0-9-]+:\d{12}:[\w-]+)?'
  ChatAbout:
    Type: String
    Default: ""
    Description: What those two hear, with commas between them. Any of failures, approvals, rollbacks, degraded and drift. Empty is all five.
    AllowedPattern: '((failures|approvals|rollbacks|degraded|drift)(,(failures|approvals|rollbacks|degraded|drift))*)?'

Rules:
  SpotSecretHasAnAccount:
    RuleCondition: !Not [!Equals [!Ref SpotSecretArn, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref SpotAccount, ""]]
        AssertDescription: A Spot secret needs the Spot account too.

Conditions:
  NoRole: !Equals [!Ref RoleArn, ""]
  NoSpotSecret: !Equals [!Ref SpotSecretArn, ""]
  WorkerNeedsMore: !Not [!Equals [!Sub "${RoleArn}${SpotSecretArn}", ""]]
  NoFunctions: !Equals [!Ref Functions, ""]
  NoSlackSecret: !Equals [!Ref SlackSecretArn, ""]
  NoAmazonQTopic: !Equals [!Ref AmazonQTopicArn, ""]
  HasChat: !Not [!Equals [!Sub "${SlackSecretArn}${AmazonQTopicArn}", ""]]
  HasTopic1: !Not [!Equals [!Ref TopicArn1, ""]]
  HasTopic2: !Not [!Equals [!Ref TopicArn2, ""]]
  HasTopic3: !Not [!Equals [!Ref TopicArn3, ""]]
  # A dead-letter queue must be in its subscription's account and region. The added colons keep an empty parameter in range.
  Extra1IsLocal: !Equals
    - !Join [":", [!Select [3, !Split [":", !Sub "${TopicArn1}::::"]], !Select [4, !Split [":", !Sub "${TopicArn1}::::"]]]]
    - !Sub ${AWS::Region}:${AWS::AccountId}
  Extra2IsLocal: !Equals
    - !Join [":", [!Select [3, !Split [":", !Sub "${TopicArn2}::::"]], !Select [4, !Split [":", !Sub "${TopicArn2}::::"]]]]
    - !Sub ${AWS::Region}:${AWS::AccountId}
  Extra3IsLocal: !Equals
    - !Join [":", [!Select [3, !Split [":", !Sub "${TopicArn3}::::"]], !Select [4, !Split [":", !Sub "${TopicArn3}::::"]]]]
    - !Sub ${AWS::Region}:${AWS::AccountId}

Resources:
  # Until this exists, the prefix has the stack's own rights. So whatever lets anyone use the scope waits for it.
  Parameter:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Name: !Sub
        - /specdrop/${BucketName}/scopes/${Name}
        - BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}
          Name: !Join [_, !Split [., !Join [_, !Split [/, !Sub "${Prefix}scope"]]]]
      Value: !Sub
        - >-
          {"prefix": "${Prefix}", "commandTopic": "${Commands}", "approvalTopic": "${Approvals}",
          "topics": ["${TopicArn1}", "${TopicArn2}", "${TopicArn3}"], "role": "${RoleArn}",
          "regions": ["${RegionsItems}"],
          "instanceProfiles": ["${InstanceProfilesItems}"],
          "serviceRoles": ["${ServiceRolesItems}"],
          "serviceAccounts": ["${ServiceAccountsItems}"],
          "secrets": ["${SecretsItems}"],
          "parameters": ["${ParametersItems}"],
          "gcpProjects": ["${GcpProjectsItems}"],
          "spotAccount": "${SpotAccount}", "spotSecret": "${SpotSecretArn}", "approval": "${Approval}"${FunctionsField}${ChatField}}
        - RegionsItems: !Join ['","', !Split [",", !Ref Regions]]
          InstanceProfilesItems: !Join ['","', !Split [",", !Ref InstanceProfiles]]
          ServiceRolesItems: !Join ['","', !Split [",", !Ref ServiceRoles]]
          ServiceAccountsItems: !Join ['","', !Split [",", !Ref ServiceAccounts]]
          SecretsItems: !Join ['","', !Split [",", !Ref Secrets]]
          ParametersItems: !Join ['","', !Split [",", !Ref Parameters]]
          GcpProjectsItems: !Join ['","', !Split [",", !Ref GcpProjects]]
          # These stay out unless they are set, since a main stack that does not know a field refuses the scope.
          FunctionsField: !If [NoFunctions, "", !Sub [', "functions": ["${Items}"]', {Items: !Join ['","', !Split [",", !Ref Functions]]}]]
          ChatField: !If
            - HasChat
            - !Sub
              - ', "chat": {"slackSecret": "${SlackSecretArn}", "amazonQTopic": "${AmazonQTopicArn}", "about": ["${Items}"]}'
              - Items: !Join ['","', !Split [",", !Ref ChatAbout]]
            - ""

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

  # An alias has a resource policy of its own, and is an endpoint of its own for a topic that several scopes list.
  Listener:
    Type: AWS::Lambda::Alias
    DependsOn: Parameter
    Properties:
      FunctionName: {Fn::ImportValue: !Sub "${MainStack}-TriggerFunction"}
      FunctionVersion: $LATEST
      Name: !Join [_, !Split [., !Join [_, !Split [/, !Sub "${Prefix}scope"]]]]

  CommandsPermission:
    Type: AWS::Lambda::Permission
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !Ref Listener, Principal: sns.amazonaws.com, SourceArn: !Ref Commands}

  CommandsSubscription:
    Type: AWS::SNS::Subscription
    DependsOn: CommandsPermission
    Properties: {Protocol: lambda, Endpoint: !Ref Listener, TopicArn: !Ref Commands, RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn}}

  ApprovalsPermission:
    Type: AWS::Lambda::Permission
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !Ref Listener, Principal: sns.amazonaws.com, SourceArn: !Ref Approvals}

  ApprovalsSubscription:
    Type: AWS::SNS::Subscription
    DependsOn: ApprovalsPermission
    Properties: {Protocol: lambda, Endpoint: !Ref Listener, TopicArn: !Ref Approvals, RedrivePolicy: {deadLetterTargetArn: !GetAtt DeadLetters.Arn}}

  Extra1Permission:
    Type: AWS::Lambda::Permission
    Condition: HasTopic1
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !Ref Listener, Principal: sns.amazonaws.com, SourceArn: !Ref TopicArn1}

  Extra1Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasTopic1
    DependsOn: Extra1Permission
    Properties:
      Protocol: lambda
      Endpoint: !Ref Listener
      TopicArn: !Ref TopicArn1
      Region: !Select [3, !Split [":", !Sub "${TopicArn1}:::"]]
      RedrivePolicy: !If [Extra1IsLocal, {deadLetterTargetArn: !GetAtt DeadLetters.Arn}, !Ref AWS::NoValue]

  Extra2Permission:
    Type: AWS::Lambda::Permission
    Condition: HasTopic2
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !Ref Listener, Principal: sns.amazonaws.com, SourceArn: !Ref TopicArn2}

  Extra2Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasTopic2
    DependsOn: Extra2Permission
    Properties:
      Protocol: lambda
      Endpoint: !Ref Listener
      TopicArn: !Ref TopicArn2
      Region: !Select [3, !Split [":", !Sub "${TopicArn2}:::"]]
      RedrivePolicy: !If [Extra2IsLocal, {deadLetterTargetArn: !GetAtt DeadLetters.Arn}, !Ref AWS::NoValue]

  Extra3Permission:
    Type: AWS::Lambda::Permission
    Condition: HasTopic3
    Properties: {Action: "lambda:InvokeFunction", FunctionName: !Ref Listener, Principal: sns.amazonaws.com, SourceArn: !Ref TopicArn3}

  Extra3Subscription:
    Type: AWS::SNS::Subscription
    Condition: HasTopic3
    DependsOn: Extra3Permission
    Properties:
      Protocol: lambda
      Endpoint: !Ref Listener
      TopicArn: !Ref TopicArn3
      Region: !Select [3, !Split [":", !Sub "${TopicArn3}:::"]]
      RedrivePolicy: !If [Extra3IsLocal, {deadLetterTargetArn: !GetAtt DeadLetters.Arn}, !Ref AWS::NoValue]

  DeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  DeadLettersPolicy:
    Type: AWS::SQS::QueuePolicy
    Properties:
      Queues: [!Ref DeadLetters]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Deny, Principal: {AWS: "*"}, Action: "sqs:*", Resource: !GetAtt DeadLetters.Arn, Condition: {Bool: {"aws:SecureTransport": "false"}}}
          - Effect: Allow
            Principal: {Service: sns.amazonaws.com}
            Action: sqs:SendMessage
            Resource: !GetAtt DeadLetters.Arn
            Condition:
              ArnEquals:
                aws:SourceArn:
                  - !Ref Commands
                  - !Ref Approvals
                  - !If [Extra1IsLocal, !Ref TopicArn1, !Ref AWS::NoValue]
                  - !If [Extra2IsLocal, !Ref TopicArn2, !Ref AWS::NoValue]
                  - !If [Extra3IsLocal, !Ref TopicArn3, !Ref AWS::NoValue]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A specdrop dead-letter queue holds a message. Redrive or delete it.
      AlarmActions: [{Fn::ImportValue: !Sub "${MainStack}-AlarmTopic"}]
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt DeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      Tags: [{Key: specdrop-own-alarm, Value: "true"}]

  # This is all that a scope adds to the worker's role.
  WorkerPolicy:
    Type: AWS::IAM::Policy
    Condition: WorkerNeedsMore
    DependsOn: Parameter
    Properties:
      PolicyName: !Join [_, !Split [., !Join [_, !Split [/, !Sub "${Prefix}scope"]]]]
      Roles: [!Select [1, !Split [/, {Fn::ImportValue: !Sub "${MainStack}-WorkerRole"}]]]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - !If [NoRole, !Ref AWS::NoValue, {Effect: Allow, Action: "sts:AssumeRole", Resource: !Ref RoleArn}]
          - !If [NoSpotSecret, !Ref AWS::NoValue, {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref SpotSecretArn}]

  # The main stack exports ChatRole only if it has chat of its own, or ChatForScopes.
  ChatPolicy:
    Type: AWS::IAM::Policy
    Condition: HasChat
    Properties:
      PolicyName: !Join [_, !Split [., !Join [_, !Split [/, !Sub "${Prefix}scope"]]]]
      Roles: [!Select [1, !Split [/, {Fn::ImportValue: !Sub "${MainStack}-ChatRole"}]]]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - !If [NoSlackSecret, !Ref AWS::NoValue, {Effect: Allow, Action: "secretsmanager:GetSecretValue", Resource: !Ref SlackSecretArn}]
          - !If [NoAmazonQTopic, !Ref AWS::NoValue, {Effect: Allow, Action: "sns:Publish", Resource: !Ref AmazonQTopicArn}]

  ReadPolicy:
    Type: AWS::IAM::ManagedPolicy
    DependsOn: Parameter
    Properties:
      Description: Read specs, status and history, and ask for previews
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: s3:GetObject
            Resource:
              - !Sub ["arn:${AWS::Partition}:s3:::${BucketName}/specs/${Prefix}*", {BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}}]
              - !Sub ["arn:${AWS::Partition}:s3:::${BucketName}/status/${Prefix}*", {BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}}]
              - !Sub ["arn:${AWS::Partition}:s3:::${BucketName}/previews/${Prefix}*", {BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}}]
              - !Sub ["arn:${AWS::Partition}:s3:::${BucketName}/plans/${Prefix}*", {BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}}]
          - Effect: Allow
            Action: s3:PutObject
            Resource: !Sub ["arn:${AWS::Partition}:s3:::${BucketName}/previews/${Prefix}*", {BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}}]
          - Effect: Allow
            Action: s3:ListBucket
            Resource: !Sub ["arn:${AWS::Partition}:s3:::${BucketName}", {BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}}]
            Condition: {StringLike: {"s3:prefix": [!Sub "specs/${Prefix}*", !Sub "status/${Prefix}*", !Sub "previews/${Prefix}*", !Sub "plans/${Prefix}*"]}}
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !Sub ["arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Table}", {Table: {Fn::ImportValue: !Sub "${MainStack}-Table"}}]
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [!Sub "history#${Prefix}*"]}}
          - Effect: Allow
            Action: dynamodb:GetItem
            Resource: !Sub ["arn:${AWS::Partition}:dynamodb:${AWS::Region}:${AWS::AccountId}:table/${Table}", {Table: {Fn::ImportValue: !Sub "${MainStack}-Table"}}]
            Condition: {"ForAllValues:StringLike": {"dynamodb:LeadingKeys": [!Sub "receipt#${Prefix}*"]}}
          - Effect: Allow
            Action: ssm:GetParameter
            Resource: !Sub ["arn:${AWS::Partition}:ssm:${AWS::Region}:${AWS::AccountId}:parameter/specdrop/${BucketName}/settings/${Prefix}env", {BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}}]

  DropPolicy:
    Type: AWS::IAM::ManagedPolicy
    DependsOn: Parameter
    Properties:
      Description: Drop and delete specs
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["s3:PutObject", "s3:DeleteObject"]
            Resource: !Sub ["arn:${AWS::Partition}:s3:::${BucketName}/specs/${Prefix}*", {BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}}]

  CommandPolicy:
    Type: AWS::IAM::ManagedPolicy
    DependsOn: Parameter
    Properties:
      Description: Send every command but approve and forget
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sns:Publish", Resource: !Ref Commands}

  ApprovePolicy:
    Type: AWS::IAM::ManagedPolicy
    DependsOn: Parameter
    Properties:
      Description: Approve plans, and send every other command
      Path: /
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sns:Publish", Resource: !Ref Approvals}

  # What the team's shell exports.
  Settings:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Name: !Sub ["/specdrop/${BucketName}/settings/${Prefix}env", {BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}}]
      Value: !Sub
        - >-
          SPECDROP_APPROVAL_TOPIC=${Approvals} SPECDROP_APPROVE_POLICY=${ApprovePolicy} SPECDROP_BUCKET=${BucketName}
          SPECDROP_COMMAND_POLICY=${CommandPolicy} SPECDROP_COMMAND_TOPIC=${Commands} SPECDROP_DROP_POLICY=${DropPolicy}
          SPECDROP_PREFIX=${Prefix} SPECDROP_READ_POLICY=${ReadPolicy} SPECDROP_TABLE=${Table}
        - BucketName: {Fn::ImportValue: !Sub "${MainStack}-Bucket"}
          Table: {Fn::ImportValue: !Sub "${MainStack}-Table"}

Outputs:
  SpecdropReadPolicy: {Description: SPECDROP_READ_POLICY, Value: !Ref ReadPolicy}
  SpecdropDropPolicy: {Description: SPECDROP_DROP_POLICY, Value: !Ref DropPolicy}
  SpecdropCommandPolicy: {Description: SPECDROP_COMMAND_POLICY, Value: !Ref CommandPolicy}
  SpecdropApprovePolicy: {Description: SPECDROP_APPROVE_POLICY, Value: !Ref ApprovePolicy}

# Values for the config keys that specs in the docs declare without a default.
image: ami-00000001
role: arn:aws:iam::111122223333:role/codedeploy

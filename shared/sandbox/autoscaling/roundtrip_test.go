package autoscaling_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"testing"
	"time"

	as "github.com/aws/aws-sdk-go-v2/service/autoscaling"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// filled gives every field of an SDK type a value of its own, so that a field which the SDK gains is tested too.
func filled[T any]() *T {
	value, serial := new(T), 0
	fill(reflect.ValueOf(value).Elem(), &serial)
	return value
}

func fill(v reflect.Value, serial *int) {
	*serial++
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), serial)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), serial)
		fill(v.Index(1), serial)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[time.Time]() {
			v.Set(reflect.ValueOf(time.Date(2040, 1, 2, 3, 4, 5, 0, time.UTC)))
		}
		for _, field := range v.Fields() {
			if field.CanSet() {
				fill(field, serial)
			}
		}
	case reflect.String:
		v.SetString(fmt.Sprintf("<é & %d>\r\n+%%20", *serial))
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Float64:
		v.SetFloat(float64(*serial) + 0.5)
	default:
		v.SetInt(int64(*serial))
	}
}

// keeps checks that all that was sent reads back under the same field names.
func (a *account) keeps(sent, read any) {
	a.t.Helper()
	var want, got any
	a.is("decode", json.Unmarshal(ok(json.Marshal(sent)), &want), nil)
	a.is("decode", json.Unmarshal(ok(json.Marshal(read)), &got), nil)
	a.holds("", got, want)
}

func (a *account) holds(path string, got, want any) {
	a.t.Helper()
	switch want := want.(type) {
	case nil:
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, field := range want {
			a.holds(path+"."+name, fields[name], field)
		}
	case []any:
		items, _ := got.([]any)
		a.is(path+" length", len(items), len(want))
		for i := range min(len(items), len(want)) {
			a.holds(fmt.Sprint(path, ".", i), items[i], want[i])
		}
	default:
		if want != "" {
			a.is(path, got, want)
		}
	}
}

func TestEveryFieldOfALaunchTemplateReadsBack(t *testing.T) {
	inAccount(t, func(a *account) {
		data := filled[ec2types.RequestLaunchTemplateData]()
		data.InstanceType, data.UserData = "", new("aGk=")
		created := ok(a.ec2.CreateLaunchTemplateVersion(a.ctx, &ec2.CreateLaunchTemplateVersionInput{LaunchTemplateName: web, LaunchTemplateData: data}))
		a.keeps(data, created.LaunchTemplateVersion.LaunchTemplateData)
		a.keeps(data, a.versions("$Latest")[0].LaunchTemplateData)
	})
}

func TestEveryFieldOfALaunchConfigurationReadsBack(t *testing.T) {
	inAccount(t, func(a *account) {
		in := filled[as.CreateLaunchConfigurationInput]()
		in.InstanceId, in.UserData, in.PlacementTenancy, in.MetadataOptions.HttpPutResponseHopLimit = nil, new("aGk="), new("dedicated"), size(2)
		ok(a.CreateLaunchConfiguration(a.ctx, in))
		a.keeps(in, ok(a.DescribeLaunchConfigurations(a.ctx, nil)).LaunchConfigurations[0])
	})
}

func TestEveryFieldOfAGroupReadsBack(t *testing.T) {
	inAccount(t, func(a *account) {
		in := filled[createInput]()
		in.AutoScalingGroupName, in.MinSize, in.DesiredCapacity, in.MaxSize = web, size(1), size(2), size(3)
		in.InstanceId, in.LaunchConfigurationName, in.LaunchTemplate, in.AvailabilityZoneIds = nil, nil, nil, nil
		in.LifecycleHookSpecificationList, in.SkipZonalShiftValidation, in.Tags, in.TrafficSources = nil, nil, nil, nil
		in.DeletionProtection, in.DesiredCapacityType, in.HealthCheckType = "prevent-all-deletion", new("vcpu"), new("ELB,EBS")
		in.MaxInstanceLifetime, in.TerminationPolicies = size(86400), []string{"OldestInstance", "Default"}
		in.InstanceMaintenancePolicy = &types.InstanceMaintenancePolicy{MinHealthyPercentage: size(50), MaxHealthyPercentage: size(150)}
		in.MixedInstancesPolicy = mixed("1", types.LaunchTemplateOverrides{InstanceRequirements: filled[types.InstanceRequirements](), ImageId: new("ami-9")})
		a.launch(in)
		a.keeps(in, a.group())
	})
}

func TestEveryPolicyTypeReadsBack(t *testing.T) {
	inAccount(t, func(a *account) {
		a.launch(webGroup(0))
		target := filled[types.TargetTrackingConfiguration]()
		target.PredefinedMetricSpecification = nil
		for _, in := range []*as.PutScalingPolicyInput{
			{AdjustmentType: new("PercentChangeInCapacity"), ScalingAdjustment: size(-10), MinAdjustmentMagnitude: size(1), Cooldown: size(60), Enabled: new(false)},
			stepPolicy(step{nil, new(0.0)}, step{new(0.0), new(7.5)}, step{new(7.5), nil}),
			{PolicyType: new("TargetTrackingScaling"), TargetTrackingConfiguration: target, EstimatedInstanceWarmup: size(30)},
			{PolicyType: new("PredictiveScaling"), PredictiveScalingConfiguration: &types.PredictiveScalingConfiguration{
				MetricSpecifications: []types.PredictiveScalingMetricSpecification{*filled[types.PredictiveScalingMetricSpecification]()},
			}},
		} {
			in.AutoScalingGroupName, in.PolicyName = web, new("scale")
			arn := ok(a.PutScalingPolicy(a.ctx, in)).PolicyARN
			read := ok(a.DescribePolicies(a.ctx, &as.DescribePoliciesInput{PolicyNames: []string{*arn}})).ScalingPolicies[0]
			a.keeps(in, read)
			a.is("a cooldown left over from the policy before", read.Cooldown, in.Cooldown)
		}
	})
}

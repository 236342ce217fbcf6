package cloudwatch

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// alarmInput is PutMetricAlarm's request. Its rules are those in the SDK's comments, and each gives its complaint, or "".
type alarmInput struct {
	AlarmName, AlarmDescription                      string
	ActionsEnabled                                   bool
	AlarmActions, OKActions, InsufficientDataActions []string
	ActionConfiguration                              struct {
		AlarmTagsPropagation struct {
			Enabled                          bool
			IncludedTagKeys, ExcludedTagKeys []string
		}
	}

	Namespace, MetricName, Statistic, ExtendedStatistic, Unit string
	Dimensions                                                []alarmDimension
	Period                                                    uint
	Metrics                                                   []alarmQuery

	ComparisonOperator, ThresholdMetricID              string
	Threshold                                          *float64
	EvaluationPeriods, DatapointsToAlarm               uint
	TreatMissingData, EvaluateLowSampleCountPercentile string
	EvaluationWindow                                   *struct {
		SlidingWindow   *struct{}
		WallClockWindow *struct{ Timezone string }
	}

	EvaluationCriteria *struct {
		PromQLCriteria struct {
			Query                         string
			PendingPeriod, RecoveryPeriod uint
		}
	}
	EvaluationInterval  uint
	WarmUpConfiguration struct {
		WarmUpPeriodDurationInMinutes            uint
		OnlyStartEvaluatingAfterWarmUpPeriodEnds bool
	}
	Tags []tag
}

type alarmDimension struct{ Name, Value string }

type alarmQuery struct {
	ID, AccountID, Expression, Label string
	Period                           uint
	ReturnData                       *bool
	MetricStat                       *struct {
		Metric struct {
			Namespace, MetricName string
			Dimensions            []alarmDimension
		}
		Period     uint
		Stat, Unit string
	}
}

func when(broken bool, complaint string) string {
	if broken {
		return complaint
	}
	return ""
}

func isPeriod(seconds uint) bool {
	return seconds == 10 || seconds == 20 || seconds == 30 || seconds > 0 && seconds%60 == 0
}

func (in *alarmInput) check() string {
	propagation := in.ActionConfiguration.AlarmTagsPropagation
	return cmp.Or(
		when(in.AlarmName == "" || utf8.RuneCountInString(in.AlarmName) > maxNameLength, "AlarmName must have 1 to 255 characters"),
		when(strings.ContainsFunc(in.AlarmName, func(r rune) bool { return r <= unicode.MaxASCII && unicode.IsControl(r) }), "AlarmName cannot contain control characters"),
		when(max(len(in.AlarmActions), len(in.OKActions), len(in.InsufficientDataActions)) > 5, "A state can have at most 5 actions"),
		when(in.hasAction(func(arn string) bool { return !strings.HasPrefix(arn, "arn:") }), "Invalid arn syntax"),
		when(propagation.IncludedTagKeys != nil && propagation.ExcludedTagKeys != nil, "IncludedTagKeys and ExcludedTagKeys cannot both be specified"),
		in.checkSource(),
	)
}

func (in *alarmInput) hasAction(matches func(arn string) bool) bool {
	return slices.ContainsFunc(slices.Concat(in.AlarmActions, in.OKActions, in.InsufficientDataActions), matches)
}

func (in *alarmInput) checkSource() string {
	namesMetric := cmp.Or(in.Namespace, in.MetricName, in.Statistic, in.ExtendedStatistic, in.Unit) != "" || in.Period > 0 || len(in.Dimensions) > 0
	switch {
	case in.EvaluationCriteria != nil:
		compares := in.Threshold != nil || in.ComparisonOperator+in.ThresholdMetricID != "" || in.EvaluationPeriods+in.DatapointsToAlarm > 0
		return cmp.Or(
			when(namesMetric || compares || in.Metrics != nil || in.EvaluationWindow != nil, "EvaluationCriteria cannot be combined with a metric, a threshold or a window"),
			when(!isPeriod(in.EvaluationInterval), "EvaluationInterval must be 10, 20, 30 or a multiple of 60"),
		)
	case in.EvaluationInterval > 0:
		return "EvaluationInterval requires EvaluationCriteria"
	case in.Metrics != nil:
		return cmp.Or(when(namesMetric, "Metrics cannot be combined with the members of a single metric"), in.checkQueries(), in.checkThreshold())
	}
	return cmp.Or(
		when(in.MetricName == "" || in.Namespace == "", "Exactly one of MetricName with Namespace, Metrics and EvaluationCriteria must be specified"),
		when((in.Statistic == "") == (in.ExtendedStatistic == ""), "Exactly one of Statistic and ExtendedStatistic must be specified"),
		in.checkPeriod(in.Period), in.checkThreshold(),
	)
}

func (in *alarmInput) checkPeriod(period uint) string {
	const hour, day, week = 3600, 86400, 604800
	span, w := period*in.EvaluationPeriods, in.EvaluationWindow
	return cmp.Or(
		when(!isPeriod(period), "Period must be 10, 20, 30 or a multiple of 60"),
		when(span > week || period < hour && span > day, "Metrics cannot be checked across more than a week, or a day for periods of less than an hour"),
		when(w != nil && w.WallClockWindow != nil && !slices.Contains([]uint{60, 300, hour, day, week}, period), "The period is not supported with a wall clock window"),
	)
}

func (in *alarmInput) checkQueries() string {
	ids, metrics, results := map[string]bool{}, 0, 0
	for _, q := range in.Metrics {
		if q.ID == "" || ids[q.ID] || (q.MetricStat == nil) == (q.Expression == "") {
			return "Each query needs an Id of its own, and exactly one of MetricStat and Expression"
		}
		if ids[q.ID] = true; q.ReturnData == nil || *q.ReturnData {
			results++
		}
		if q.MetricStat != nil {
			if complaint := in.checkPeriod(q.MetricStat.Period); complaint != "" {
				return complaint
			}
			metrics++
		}
	}
	return cmp.Or(
		when(metrics > 10 || len(ids)-metrics > 10, "An alarm can have at most 10 metrics and 10 expressions"),
		when(results != 1 && in.ThresholdMetricID == "", "Exactly one element of the metrics list should return data"),
		when(in.ThresholdMetricID != "" && !ids[in.ThresholdMetricID], "ThresholdMetricId must be the Id of a query"),
	)
}

func (in *alarmInput) checkThreshold() string {
	byBand := in.ThresholdMetricID != ""
	comparesBand := strings.Contains(in.ComparisonOperator, "Lower") || strings.Contains(in.ComparisonOperator, "Upper")
	return cmp.Or(
		when(in.ComparisonOperator == "" || in.EvaluationPeriods == 0, "ComparisonOperator and EvaluationPeriods must be specified"),
		when(in.DatapointsToAlarm > in.EvaluationPeriods, "DatapointsToAlarm must be less than or equal to EvaluationPeriods"),
		when(byBand == (in.Threshold != nil), "Exactly one of Threshold and ThresholdMetricId must be specified"),
		when(byBand != comparesBand || byBand && in.Metrics == nil, "The ComparisonOperator does not suit the kind of threshold"),
		when(byBand && in.hasAction(func(arn string) bool { return strings.Contains(arn, ":scalingPolicy:") }), "Anomaly detection alarms cannot have Auto Scaling actions"),
	)
}

package spot

import "github.com/specdrop/specdrop/shared/resource"

// groupOptions steer the calls, and are no part of the group.
func groupOptions() []resource.Property {
	return all(resource.Local,
		resource.Object("updatePolicy", "What happens to running instances after an update.",
			resource.Bool("shouldRoll", "Whether a change to launch settings starts a roll."),
			resource.Bool("shouldResumeStateful", "Whether an update resumes paused stateful instances."),
			resource.Bool("autoApplyTags", "Whether running instances get changed tags at once."),
			groupRollConfig(),
		).Obeying(rollNeedsConfig),
		count("waitForCapacity", "How many instances must be healthy after a create or a change of size. The live target caps it."),
		count("waitForCapacityTimeout", "Seconds until that wait fails. 0 turns the wait off. If omitted, the resource's own timeout applies."),
		resource.Object("statefulDeallocation", "What is deleted along with a stateful group.",
			resource.Bool("shouldDeleteNetworkInterfaces", "Whether its network interfaces are. By default they are."),
			optIn("shouldDeleteImages", "Whether its images are. By default they are kept."),
			optIn("shouldDeleteVolumes", "Whether its volumes are. By default they are kept."),
			optIn("shouldDeleteSnapshots", "Whether its snapshots are. By default they are kept."),
		),
	)
}

// optIn is a flag that is sent only when true, as Spot's own clients do.
func optIn(name, help string) resource.Property {
	return resource.Bool(name, help).Via(resource.Codec{FromAPI: same, ToAPI: func(value any) any {
		if value != true {
			return nil
		}
		return value
	}})
}

// groupRollConfig is also the body of the call that starts a group roll.
func groupRollConfig() resource.Property {
	return resource.Object("rollConfig", "How the group rolls. An ECS cluster roll takes only the batch size, batchMinHealthyPercentage and the two limits.",
		batchSizePercentage().Is(resource.Required),
		gracePeriod().Or(defaultGracePeriod),
		healthCheckType("NONE"),
		resource.Object("strategy", "What happens to each batch.",
			rollAction().Or("REPLACE_SERVER"),
			shouldDrainInstances(),
			resource.Int("batchMinHealthyPercentage", "The share of a batch that must become healthy.").Between(0, 100),
			resource.Object("onFailure", "What Spot does when the roll fails.",
				requiredText("actionType", "Which instances it detaches.").OneOf("DETACH_NEW", "DETACH_OLD"),
				resource.Bool("shouldHandleAllBatches", "Whether that covers all batches, or only the last."),
				count("batchNum", "The batch that it covers."),
				count("drainingTimeout", "Seconds that the detached instances drain."),
				resource.Bool("shouldDecrementTargetCapacity", "Whether the target shrinks by the detached instances.").Or(false),
			),
		),
		resource.Number("waitForRollPercentage", "How far the roll must come within waitForRollTimeout; 100 if omitted. It is followed to its end regardless.").
			Between(0, 100).Is(resource.Local),
		count("waitForRollTimeout", "Seconds after which a roll that has not come that far is stopped and fails. 0 sets no limit.").Is(resource.Local),
	).Obeying(percentageNeedsTimeout)
}

func rollNeedsConfig(v resource.Values) []resource.Problem {
	if v.IsTrue("shouldRoll") && !v.Has("rollConfig") {
		return resource.Reject("rollConfig", "is required when shouldRoll is true")
	}
	return nil
}

func percentageNeedsTimeout(v resource.Values) []resource.Problem {
	if v.Has("waitForRollPercentage") && !v.Has("waitForRollTimeout") {
		return resource.Warn("waitForRollPercentage", "has no effect without waitForRollTimeout")
	}
	return nil
}

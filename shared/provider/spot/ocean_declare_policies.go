package spot

import "github.com/specdrop/specdrop/shared/resource"

func oceanSpotPercentage(note string) resource.Property {
	return resource.Int("spotPercentage", "The share of the nodes that are spot instances. "+note).Between(0, 100)
}

func oceanReservations() resource.Property {
	return resource.Bool("utilizeReservedInstances", "Whether unused reservations come before spot nodes.")
}

func oceanCommitments() resource.Property {
	return resource.Bool("utilizeCommitments", "Whether unused savings plans come before spot nodes.")
}

func oceanOrientation() resource.Property {
	return resource.String("availabilityVsCost", "What Spot favours.").OneOf("balanced", "costOriented", "cheapest")
}

func oceanAutoHeadroom() resource.Property {
	return resource.Int("autoHeadroomPercentage", "The automatic headroom, as a share of what the pods use.").Between(0, 200)
}

// oceanHeadroom takes the traits of numOfUnits, which only a cluster may omit.
func oceanHeadroom(units resource.Trait) []resource.Property {
	return []resource.Property{
		count("cpuPerUnit", "The millicores in a unit."),
		count("memoryPerUnit", "The memory in a unit, in MiB."),
		count("gpuPerUnit", "The GPUs in a unit."),
		count("numOfUnits", "How many units are kept spare.").Is(units),
	}
}

func oceanScaleDownShare() resource.Property {
	return resource.Number("maxScaleDownPercentage", "The share of the nodes that one scaling action may remove.").Between(0.1, 100)
}

func oceanAggressiveScaleDown() resource.Property {
	return resource.Bool("isAggressiveScaleDownEnabled", "Whether a spare node is removed without a wait.").At("aggressiveScaleDown.isEnabled")
}

func oceanCron(help string) resource.Property {
	return resource.String("cronExpression", help+", as Unix cron in UTC.").Like("20 6 * * 1-5", "0 */4 * * *")
}

func oceanTasks(name string, types needs, when, settings resource.Property, rules ...resource.Rule) resource.Property {
	return set(resource.Object(name, "Tasks that recur.",
		requiredText("taskType", "What the task does.").OneOf(types.values()...),
		resource.Bool("isEnabled", "Whether the task runs.").Or(true),
		when,
		settings,
	).Obeying(types.by("taskType"), validCron).Obeying(rules...)).At("tasks")
}

func oceanShutdownHours(name string) resource.Property {
	return resource.Object(name, "Times at which Spot terminates all of the nodes.",
		resource.Bool("isEnabled", "Whether it does so."),
		set(timeWindow("timeWindows", "The times. They must not overlap.")).AtLeast(1).Is(resource.Required),
	).Obeying(oceanWindowsApart).At("shutdownHours")
}

func oceanOptimizationWindows() resource.Property {
	return resource.Object("optimizationWindows", "Times at which Spot may move pods that it otherwise leaves alone.",
		resource.Bool("isEnabled", "Whether it may.").Is(resource.Required),
		set(resource.Object("windows", "The times.",
			oceanCron("When the window opens").Is(resource.Required),
			requiredText("duration", "How long it stays open.").Matching(`^[1-9]\d*[mhd]$`, "minutes, hours or days, such as 30m, 5h or 2d").Like("30m", "2d"),
			oceanChoices("effects", "What Spot disregards in it.", "ignorePdb", "ignoreRestrictScaleDown").AtLeast(1).Is(resource.Required),
		).Obeying(validCron)),
	).Obeying(oceanEnabledNeedsWindows)
}

func oceanRollTuning() []resource.Property {
	return []resource.Property{
		resource.Int("batchMinHealthyPercentage", "The share of a batch that must become healthy. Spot's default is 50.").Between(1, 100),
		resource.Bool("respectPdb", "Whether draining a node honours pod disruption budgets.").Or(false),
	}
}

// oceanRollFields are also the body of the call that starts a roll.
func oceanRollFields() []resource.Property {
	return append(oceanRollTuning(), batchSizePercentage().Is(resource.Required))
}

func oceanUpdatePolicy(moreRollConfig ...resource.Property) resource.Property {
	return resource.Object("updatePolicy", "What happens to running nodes after an update.",
		resource.Bool("shouldRoll", "Whether a change to launch settings starts a roll."),
		resource.Bool("autoApplyTags", "Whether running nodes get changed tags at once."),
		resource.Object("rollConfig", "How the nodes are replaced.", append(oceanRollFields(), moreRollConfig...)...),
	).Obeying(rollNeedsConfig).Is(resource.Local)
}

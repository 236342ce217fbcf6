package gcp

// RollsInPlace implements resource.InPlace: Google applies a deployment as part of its create or update.
func (commandedRolls) RollsInPlace() {}

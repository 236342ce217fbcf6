package ec2

import "github.com/specdrop/specdrop/shared/sandbox/internal/core"

// Setup adds objects that no simulated call makes. Each method gives the id, and replaces an object that has it already.
type Setup struct {
	Store  *core.Store
	Region string
}

func (s Setup) AddImage(image Image) string    { return add(s, images, image) }
func (s Setup) AddVPC(vpc VPC) string          { return add(s, vpcs, vpc) }
func (s Setup) AddSubnet(subnet Subnet) string { return add(s, subnets, subnet) }

func (s Setup) AddSecurityGroup(group SecurityGroup) string { return add(s, securityGroups, group) }

func add[T interface{ ID(region string) string }](s Setup, table core.Table[T], object T) string {
	id := object.ID(s.Region)
	_ = s.Store.Update(func(tx *core.Tx) error { // The store keeps a storage error, for Close to report.
		table.Put(tx, object, s.Region, id)
		return nil
	})
	return id
}

package memory

import "github.com/specdrop/specdrop/shared/platform"

// Usage is what the store and the blobs hold, with the expired items that have yet to be freed.
type Usage struct {
	// Items and Blobs give the size of each in bytes. An item's includes its key.
	Items map[platform.Key]int
	Blobs map[string]int
}

func (p *Platform) Usage() Usage {
	usage := Usage{Items: map[platform.Key]int{}, Blobs: map[string]int{}}
	p.store.mu.Lock()
	defer p.store.mu.Unlock()
	for name, partition := range p.store.partitions {
		for sort, stored := range partition {
			usage.Items[platform.Key{Partition: name, Sort: sort}] = len(name) + len(sort) + len(stored.data)
		}
	}
	p.blobs.mu.Lock()
	defer p.blobs.mu.Unlock()
	for address, stored := range p.blobs.byAddress {
		usage.Blobs[address] = len(stored.data)
	}
	return usage
}

// Bytes is the size of the items and the blobs together.
func (u Usage) Bytes() (total int) {
	for _, size := range u.Items {
		total += size
	}
	for _, size := range u.Blobs {
		total += size
	}
	return total
}

package state

import (
	"context"
	"fmt"
	"slices"

	"github.com/specdrop/specdrop/shared/platform"
)

// Subject is something that messages can be about.
type Subject string

func AlarmSubject(name string) Subject { return Subject("alarm " + name) }
func TopicSubject(name string) Subject { return Subject("topic " + name) }

// ObjectSubject takes the id of an object or of a roll.
func ObjectSubject(id string) Subject { return Subject("object " + id) }

func listenerKey(subject Subject, spec string) platform.Key {
	return platform.Key{Partition: "listener#" + Digest([]byte(subject)), Sort: spec}
}

// Listeners names the specs that want to hear about the subject. It may name some that no longer do.
func (s *Store) Listeners(ctx context.Context, subject Subject) ([]string, error) {
	return s.sortKeys(ctx, listenerKey(subject, "").Partition)
}

// Listen makes the spec a listener for exactly these sorted subjects. The head follows at the next Save.
func (s *Spec) Listen(ctx context.Context, lease *Lease, subjects []Subject) error {
	var units [][]platform.Op
	for _, subject := range subjects {
		if _, had := slices.BinarySearch(s.Head.Subjects, subject); !had {
			units = append(units, []platform.Op{{Key: listenerKey(subject, s.Name), Data: seal(true)}})
		}
	}
	added := len(units)
	for _, subject := range s.Head.Subjects {
		if _, kept := slices.BinarySearch(subjects, subject); !kept {
			units = append(units, []platform.Op{{Action: platform.Delete, Key: listenerKey(subject, s.Name)}})
		}
	}
	if len(units) == 0 {
		return nil
	}
	// The head must never list a subject that the index lacks, or it would not be added again.
	s.Head.Subjects = slices.DeleteFunc(slices.Clone(s.Head.Subjects), func(subject Subject) bool { return !slices.Contains(subjects, subject) })
	if len(units) > added {
		if err := s.Save(ctx, lease); err != nil {
			return err
		}
	}
	for _, ops := range transactions(units) {
		if err := lease.write(ctx, ops...); err != nil {
			return fmt.Errorf("noting what %q listens for: %w", s.Name, err)
		}
	}
	s.Head.Subjects = subjects
	return nil
}

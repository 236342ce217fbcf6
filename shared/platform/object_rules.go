package platform

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// MaxObjectKeyBytes is S3's limit.
const MaxObjectKeyBytes = 1024

var addressPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// ValidateObjectKey refuses a key that S3 would refuse.
func ValidateObjectKey(key string) error {
	return validateText("object key", key, MaxObjectKeyBytes)
}

// ObjectTooLarge is the error of a Bucket.Get that met its limit.
func ObjectTooLarge(key string, maxBytes int64) error {
	return fmt.Errorf("object %q is %w: the limit is %d bytes", key, ErrTooLarge, maxBytes)
}

// Address is where Blobs keeps data.
func Address(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// IsAddress reports whether text has the form of a blob's address.
func IsAddress(text string) bool { return addressPattern.MatchString(text) }

// Validate refuses a version that no listing could have given.
func (v BlobVersion) Validate() error {
	if !IsAddress(v.Address) || v.ID == "" {
		return fmt.Errorf("%.100q with the id %.100q is not a version of a blob", v.Address, v.ID)
	}
	return nil
}

// ReadBlob calls read only for a well-formed address, and returns only content that matches it.
func ReadBlob(address string, read func() ([]byte, error)) ([]byte, error) {
	if !IsAddress(address) {
		return nil, fmt.Errorf("blob address %.100q is not a SHA-256 in lower-case hex", address)
	}
	data, err := read()
	if err != nil {
		return nil, fmt.Errorf("read blob %s: %w", address, err)
	}
	if Address(data) != address {
		return nil, fmt.Errorf("blob %s is %w: its content no longer matches its address", address, ErrDamaged)
	}
	return data, nil
}

// ByKey is the order of Bucket.List.
func ByKey(a, b Entry) int { return strings.Compare(a.Key, b.Key) }

// PageOf is ListAfter for a bucket that can only list everything.
func PageOf(all []Entry, after string, limit int) []Entry {
	rest := slices.DeleteFunc(all, func(e Entry) bool { return e.Key <= after })
	return rest[:min(len(rest), limit)]
}

// AddressesAfter pages Blobs.List for a platform that can only list every name. It leaves out those that are no address.
func AddressesAfter(names []string, cursor string, limit int) (addresses []string, next string) {
	addresses = slices.DeleteFunc(names, func(name string) bool { return name <= cursor || !IsAddress(name) })
	slices.Sort(addresses)
	if len(addresses) <= limit {
		return addresses, ""
	}
	return addresses[:limit], addresses[limit-1]
}

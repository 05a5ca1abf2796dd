// Package secret encrypts what Holdpoint stores and makes the secrets that it hands out.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
)

// KeySize is the length of the deployment's encryption key.
const KeySize = 32

// format is the first byte of everything sealed.
const format = 1

// ErrUnreadable means that sealed data was changed, moved to another row, or sealed under another key.
var ErrUnreadable = errors.New("stored data cannot be decrypted with this encryption key")

// Box seals data and makes keyed digests, with separate keys derived from the deployment's.
type Box struct {
	aead      cipher.AEAD
	digestKey []byte
}

// NewBox returns the box for a key of KeySize bytes.
func NewBox(key []byte) (*Box, error) {
	if len(key) != KeySize {
		return nil, fmt.Errorf("the encryption key has %d bytes; it needs %d", len(key), KeySize)
	}
	keys, err := hkdf.Key(sha256.New, key, nil, "holdpoint seal and digest", 2*KeySize)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:KeySize])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Box{aead: aead, digestKey: keys[KeySize:]}, err
}

// Seal encrypts data and binds it to place, which names its row and column. Nil stays nil.
func (b *Box) Seal(place string, data []byte) []byte {
	if data == nil {
		return nil
	}
	out := append(make([]byte, 0, 1+len(data)+b.aead.Overhead()), format)
	return b.aead.Seal(out, nil, data, []byte(place))
}

// Open reverses Seal.
func (b *Box) Open(place string, sealed []byte) ([]byte, error) {
	if sealed == nil {
		return nil, nil
	}
	if len(sealed) == 0 || sealed[0] != format {
		return nil, ErrUnreadable
	}
	data, err := b.aead.Open(nil, nil, sealed[1:], []byte(place))
	if err != nil {
		return nil, ErrUnreadable
	}
	return data, nil
}

// Digest returns a keyed hash of parts. Moving bytes from one part to its neighbour changes it.
func (b *Box) Digest(parts ...[]byte) []byte {
	mac := hmac.New(sha256.New, b.digestKey)
	for _, part := range parts {
		mac.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		mac.Write(part)
	}
	return mac.Sum(nil)
}

package datadir

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/holdpoint/holdpoint/internal/secret"
)

const keyFile = "encryption.key"

// Key returns the 32-byte encryption key, making it on first use. The file
// holds it in base64. A damaged file is an error and is never replaced.
func (d *Dir) Key() ([]byte, error) {
	path := filepath.Join(d.path, keyFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		key := secret.NewKey()
		d.madeKey = true
		return key, d.SetKey(key)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the encryption key: %w", err)
	}
	key, err := base64.StdEncoding.DecodeString(string(text))
	if err != nil || len(key) != secret.KeySize {
		return nil, fmt.Errorf("%s does not hold %d bytes in base64: restore it from a backup", path, secret.KeySize)
	}
	return key, nil
}

// SetKey replaces the encryption key, atomically and durably.
func (d *Dir) SetKey(key []byte) error {
	if err := d.write(keyFile, []byte(base64.StdEncoding.EncodeToString(key)+"\n")); err != nil {
		return fmt.Errorf("cannot save the encryption key: %w", err)
	}
	return nil
}

// DiscardNewKey removes the key if Key has just made it, for when the data turns out to have another.
func (d *Dir) DiscardNewKey() error {
	if !d.madeKey {
		return nil
	}
	return os.Remove(filepath.Join(d.path, keyFile))
}

package setup

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/google/renameio/v2"
	"github.com/tailscale/hujson"
)

const byteOrderMark = "\uFEFF"

var place = regexp.MustCompile(`line \d+, column \d+`)

// settings is one of a client's JSON files, kept as it was written but for the edits.
type settings struct {
	path     string
	original []byte

	root                  hujson.Value
	top                   *hujson.Object
	mark, newline, indent string

	// changes describes the edits. It quotes nothing of the file but names.
	changes []string
}

func readSettings(path string) (s *settings, err error) {
	s = &settings{path: path, newline: "\n", indent: "  "}
	if s.original, err = readIfThere(path); err != nil {
		return nil, err
	}
	text, marked := bytes.CutPrefix(s.original, []byte(byteOrderMark))
	if marked {
		s.mark = byteOrderMark
	}
	if bytes.Contains(text, []byte("\r\n")) {
		s.newline = "\r\n"
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}" + s.newline)
	}
	// The line break ends a comment on the last line; save takes it off again.
	if s.root, err = hujson.Parse(append(bytes.Clone(text), '\n')); err != nil {
		// The cause could quote a credential.
		return nil, fmt.Errorf("%s is not valid JSON in UTF-8, at %s", path, cmp.Or(place.FindString(err.Error()), "its start"))
	}
	if s.top, _ = s.root.Value.(*hujson.Object); s.top == nil {
		return nil, fmt.Errorf("%s must hold a JSON object", path)
	}
	if len(s.top.Members) > 0 {
		if found := indentation.FindSubmatch(s.top.Members[0].Name.BeforeExtra); found != nil {
			s.indent = string(found[1])
		}
	}
	return s, nil
}

var indentation = regexp.MustCompile(`\n([ \t]+)$`)

func readIfThere(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// backUp copies the file to a name that nothing has, unless there is no file. It fails if the file has moved on.
func (s *settings) backUp(folder, client string) (string, error) {
	now, err := readIfThere(s.path)
	if err == nil && !bytes.Equal(now, s.original) {
		err = fmt.Errorf("%s changed meanwhile, and was left alone; close %s and run init again", s.path, client)
	}
	if err != nil || now == nil {
		return "", err
	}
	file, err := os.CreateTemp(folder, client+"-"+time.Now().Format("20060102-150405")+"-*-"+filepath.Base(s.path))
	if err != nil {
		return "", err
	}
	_, err = file.Write(now)
	return file.Name(), errors.Join(err, file.Sync(), file.Close())
}

// save writes through a link, as into a folder of dotfiles, and leaves the link.
func (s *settings) save() error {
	target, _ := filepath.EvalSymlinks(s.path)
	return writePrivate(cmp.Or(target, s.path), append([]byte(s.mark), bytes.TrimSuffix(s.root.Pack(), []byte("\n"))...))
}

// writePrivate replaces a file whole or not at all.
func writePrivate(path string, data []byte) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	file, err := renameio.NewPendingFile(path, renameio.WithStaticPermissions(0o600), renameio.WithTempDir(folder))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	if _, err := file.Write(data); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/holdpoint/holdpoint/internal/embedded/datadir"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/toolkit"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	maxRead    = 4 << 20
	maxEntries = 5000
)

// files is the directory to which the tools are confined. No path or symbolic link leads out of it.
type files string

type fileArguments struct {
	Path      string  `json:"path"`
	To        string  `json:"to"`
	Content   *string `json:"content"`
	Base64    []byte  `json:"base64"`
	Offset    int64   `json:"offset"`
	Length    int64   `json:"length"`
	Recursive bool    `json:"recursive"`
}

const (
	pathProperty    = `"path":{"type":"string","description":"Relative to the root, such as notes/today.md."}`
	toProperty      = pathProperty + `,"to":{"type":"string","description":"The new path, which must not exist."}`
	contentProperty = pathProperty + `,"content":{"type":"string"},"base64":{"type":"string","description":"Bytes, in place of content."}`
	rangeProperty   = pathProperty + `,"offset":{"type":"integer","minimum":0},"length":{"type":"integer","minimum":1}`
)

func (f files) tools() []tool {
	const read, write, remove = policy.BehaviourRead, policy.BehaviourWrite, policy.BehaviourDelete
	return []tool{
		define("ls", read, "Lists a directory; the root, without a path.", pathProperty, ``, f.in(list)),
		define("read", read, "Reads a file, or length bytes of it from offset.", rangeProperty, `"path"`, f.in(readFile)),
		define("stat", read, "Gives the type, size and time of a path.", pathProperty, `"path"`, f.in(stat)),
		define("exists", read, "Says whether a path exists.", pathProperty, `"path"`, f.in(exists)),
		define("write", write, "Creates or replaces a file.", contentProperty, `"path"`, f.in(writeFile(os.O_TRUNC))),
		define("append", write, "Adds to the end of a file, creating it if need be.", contentProperty, `"path"`, f.in(writeFile(os.O_APPEND))),
		define("mkdir", write, "Creates a directory and its parents.", pathProperty, `"path"`, f.in(makeDirectory)),
		define("cp", write, "Copies a file.", toProperty, `"path","to"`, f.in(copyFile)),
		define("mv", write, "Moves a file or directory.", toProperty, `"path","to"`, f.in(move)),
		define("rm", remove, "Deletes a file.", pathProperty, `"path"`, f.in(removeFile)),
		define("rmdir", remove, "Deletes an empty directory or, with recursive, one and all that it holds.",
			pathProperty+`,"recursive":{"type":"boolean"}`, `"path"`, f.in(removeDirectory)),
	}
}

var errHoldsDataDir = refusal("The root overlaps Holdpoint's data directory, which would make an agent an administrator. Choose another root.")

func (f files) check() error {
	if datadir.Overlaps(string(f)) {
		return errHoldsDataDir
	}
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return fmt.Errorf("the root cannot be opened: %w", err)
	}
	return root.Close()
}

type fileOperation func(*os.Root, fileArguments) (source.Result, error)

// in runs an operation inside the root. Every failure is the tool's own answer, and does not say where the root is.
func (f files) in(operate fileOperation) func(context.Context, source.Caller, fileArguments) (source.Result, error) {
	return func(_ context.Context, _ source.Caller, in fileArguments) (source.Result, error) {
		if in.Path == "" {
			in.Path = "."
		}
		// With one spelling for each path, a rule on "private/" is not dodged by "./private" or "a/../private".
		if !fs.ValidPath(in.Path) || (in.To != "" && !fs.ValidPath(in.To)) {
			return source.Result{}, refusal(`A path must be relative to the root, with no leading, trailing or doubled slash, and no "." or "..".`)
		}
		if datadir.Overlaps(string(f)) {
			return source.Result{}, errHoldsDataDir
		}
		root, err := os.OpenRoot(string(f))
		if err != nil {
			return source.Result{}, refusal("The root directory cannot be opened.")
		}
		defer root.Close()

		result, err := operate(root, in)
		if _, own := errors.AsType[refusal](err); err == nil || own {
			return result, err
		}
		for errors.Unwrap(err) != nil {
			err = errors.Unwrap(err)
		}
		return source.Result{}, refusal("Failed: " + err.Error() + ".")
	}
}

type entry struct {
	Name     string    `json:"name"`
	Type     string    `json:"type"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

func entryOf(info fs.FileInfo) entry {
	kind := map[fs.FileMode]string{0: "file", fs.ModeDir: "directory", fs.ModeSymlink: "link"}[info.Mode().Type()]
	if kind == "" {
		kind = "other"
	}
	return entry{Name: info.Name(), Type: kind, Size: info.Size(), Modified: info.ModTime().UTC()}
}

func done(err error) (source.Result, error) { return toolkit.Text("Done."), err }

// open opens a file of one type only. It does not wait, as it would for a named pipe.
func open(root *os.Root, name string, flag int, want fs.FileMode) (*os.File, error) {
	file, err := root.OpenFile(name, flag|syscall.O_NONBLOCK, 0o644)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Mode().Type() != want {
		_ = file.Close() // Nothing was written.
		if want == fs.ModeDir {
			return nil, refusal("The path is not a directory.")
		}
		return nil, refusal("The path is not a regular file.")
	}
	return file, nil
}

func list(root *os.Root, in fileArguments) (source.Result, error) {
	dir, err := open(root, in.Path, os.O_RDONLY, fs.ModeDir)
	if err != nil {
		return source.Result{}, err
	}
	defer dir.Close()
	infos, err := dir.Readdir(maxEntries + 1)
	if err != nil && !errors.Is(err, io.EOF) {
		return source.Result{}, err
	}

	listing := struct {
		Entries   []entry `json:"entries"`
		Truncated bool    `json:"truncated,omitzero"`
	}{Truncated: len(infos) > maxEntries}
	for _, info := range infos[:min(len(infos), maxEntries)] {
		listing.Entries = append(listing.Entries, entryOf(info))
	}
	slices.SortFunc(listing.Entries, func(a, b entry) int { return strings.Compare(a.Name, b.Name) })
	return toolkit.Data(listing, false), nil
}

func readFile(root *os.Root, in fileArguments) (source.Result, error) {
	file, err := open(root, in.Path, os.O_RDONLY, 0)
	if err != nil {
		return source.Result{}, err
	}
	defer file.Close()
	if in.Length <= 0 || in.Length > maxRead {
		in.Length = maxRead + 1
	}
	data, err := io.ReadAll(io.NewSectionReader(file, in.Offset, in.Length))
	if len(data) > maxRead {
		return source.Result{}, refusal(fmt.Sprintf("One read gives at most %d MiB. Use offset and length.", maxRead>>20))
	}

	var result toolkit.Result
	if utf8.Valid(data) {
		result.AddText(string(data))
	} else {
		result.AddBinary(mime.TypeByExtension(path.Ext(in.Path)), data)
	}
	return result.Done(), err
}

func stat(root *os.Root, in fileArguments) (source.Result, error) {
	info, err := root.Lstat(in.Path)
	if err != nil {
		return source.Result{}, err
	}
	described := entryOf(info)
	described.Name = path.Base(in.Path)
	return toolkit.Data(described, false), nil
}

func exists(root *os.Root, in fileArguments) (source.Result, error) {
	_, err := root.Lstat(in.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
		return source.Result{}, err
	}
	return toolkit.Data(map[string]bool{"exists": err == nil}, false), nil
}

func writeFile(flag int) fileOperation {
	return func(root *os.Root, in fileArguments) (source.Result, error) {
		if (in.Content == nil) == (in.Base64 == nil) {
			return source.Result{}, refusal("Give either content or base64.")
		}
		if in.Content != nil {
			in.Base64 = []byte(*in.Content)
		}
		return done(fill(root, in.Path, flag, bytes.NewReader(in.Base64)))
	}
}

func fill(root *os.Root, name string, flag int, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := open(root, name, os.O_WRONLY|os.O_CREATE|flag, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Close())
}

func makeDirectory(root *os.Root, in fileArguments) (source.Result, error) {
	return done(root.MkdirAll(in.Path, 0o755))
}

func copyFile(root *os.Root, in fileArguments) (source.Result, error) {
	file, err := open(root, in.Path, os.O_RDONLY, 0)
	if err != nil {
		return source.Result{}, err
	}
	defer file.Close()
	return done(fill(root, in.To, os.O_EXCL, file))
}

func move(root *os.Root, in fileArguments) (source.Result, error) {
	if _, err := root.Lstat(in.To); err == nil {
		return source.Result{}, fs.ErrExist
	}
	return done(root.Rename(in.Path, in.To))
}

func removeFile(root *os.Root, in fileArguments) (source.Result, error) {
	if info, err := root.Lstat(in.Path); err == nil && info.IsDir() {
		return source.Result{}, refusal("The path is a directory. Use rmdir.")
	}
	return done(root.Remove(in.Path))
}

func removeDirectory(root *os.Root, in fileArguments) (source.Result, error) {
	switch info, err := root.Lstat(in.Path); {
	case err != nil:
		return source.Result{}, err
	case in.Path == "." || !info.IsDir():
		return source.Result{}, refusal("The path is not a directory below the root.")
	case in.Recursive:
		return done(root.RemoveAll(in.Path))
	default:
		return done(root.Remove(in.Path))
	}
}

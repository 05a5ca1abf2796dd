package postgres

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
)

// account is the system user that PostgreSQL runs as. The zero value is
// Holdpoint's own, which will not do for root: PostgreSQL refuses it.
type account struct {
	credential *syscall.Credential
}

// accountFor picks the user for the cluster at home. A cluster keeps its owner.
func accountFor(home string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if runtime.GOOS != "linux" {
		return account{}, errors.New("it does not run as root: start Holdpoint as an ordinary user, or give --database-url")
	}
	owner, err := ownerOf(home)
	if err != nil {
		return account{}, err
	}
	found, err := user.LookupId(strconv.Itoa(int(owner)))
	if err != nil || owner == 0 {
		found, err = user.Lookup("postgres")
	}
	if err != nil {
		found, err = user.Lookup("nobody")
	}
	if err != nil {
		return account{}, errors.New(`it does not run as root, and there is no user "postgres" or "nobody": start Holdpoint as an ordinary user`)
	}
	uid, uidErr := strconv.ParseUint(found.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(found.Gid, 10, 32)
	return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
}

func ownerOf(path string) (uint32, error) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return stat.Uid, err
}

// own hands a tree, new or restored from a backup, to the account. The top
// goes last, so an interrupted handover is done again.
func (a account) own(dir string) error {
	if a.credential == nil {
		return nil
	}
	if owner, err := ownerOf(dir); err != nil || owner == a.credential.Uid {
		return err
	}
	uid, gid := int(a.credential.Uid), int(a.credential.Gid)
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == "." {
			return err
		}
		return root.Lchown(path, uid, gid)
	})
	if err != nil {
		return err
	}
	return os.Chown(dir, uid, gid)
}

// command prepares a program that runs as the account and inherits none of
// Holdpoint's environment, which holds secrets and may hold PG* settings.
func (a account) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...) //nolint:noctx // stopped by a signal, long after the start's context has ended
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "PATH=" + filepath.Dir(program) + ":/usr/bin:/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	return cmd
}

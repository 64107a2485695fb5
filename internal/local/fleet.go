package local

import (
	"bytes"
	"context"
	"crypto/ecdh"
	"crypto/hpke"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/internal/plumbing/program"
	"github.com/rouse/rouse/task"
)

// shipment is what a home seals for a runner. Gob, unlike JSON, keeps every byte.
type shipment struct {
	Argv []string
	Env  program.Env
}

func kem() hpke.KEM { return hpke.DHKEM(ecdh.X25519()) }

// loadKey reads the machine's private key, which must outlive the worker, or makes it.
func (m *Machine) loadKey() (hpke.PrivateKey, error) {
	path := m.home.Path(home.RunnerKey)
	stored, err := os.ReadFile(path)
	if err == nil {
		return kem().NewPrivateKey(stored)
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	key, err := kem().GenerateKey()
	if err == nil {
		stored, err = key.Bytes()
	}
	if err != nil {
		return nil, err
	}
	return key, renameio.WriteFile(path, stored, home.FileMode, renameio.WithTempDir(string(m.home)))
}

// Key implements parts.FleetRunner.
func (m *Machine) Key() ([]byte, error) {
	key, err := m.key()
	if err != nil {
		return nil, fmt.Errorf("read this runner's key: %w", err)
	}
	return key.PublicKey().Bytes(), nil
}

// Seal implements parts.FleetRunner.
func (m *Machine) Seal(_ context.Context, t task.Task) ([]byte, error) {
	if t.Origin != task.FromStarter {
		return nil, nil
	}
	job, err := m.load(t)
	if err != nil {
		return nil, err
	}
	named := job.env.Filter(func(name string) bool { return slices.Contains(job.spec.Env, name) })
	var plain bytes.Buffer
	if err := gob.NewEncoder(&plain).Encode(shipment{Argv: job.spec.Argv, Env: named}); err != nil {
		return nil, err
	}
	key, err := kem().NewPublicKey(t.Placement.Key)
	if err != nil {
		return nil, fmt.Errorf("the runner's key is not usable: %w", err)
	}
	return hpke.Seal(key, hpke.HKDFSHA256(), hpke.ChaCha20Poly1305(), []byte(t.JobID()), plain.Bytes())
}

func (m *Machine) unseal(t task.Task) (shipment, error) {
	var shipped shipment
	key, err := m.key()
	if err != nil {
		return shipped, err
	}
	plain, err := hpke.Open(key, hpke.HKDFSHA256(), hpke.ChaCha20Poly1305(), []byte(t.JobID()), t.Placement.Sealed)
	if err != nil {
		return shipped, errors.New("the job was sealed for another runner, or for this one before its state directory was lost")
	}
	return shipped, gob.NewDecoder(bytes.NewReader(plain)).Decode(&shipped)
}

// ReadLog implements parts.FleetRunner. The logs of the machine's own tasks are not Temporal's to ask for.
func (m *Machine) ReadLog(_ context.Context, id task.ID, offset, limit int64) ([]byte, int64, error) {
	if err := id.Validate(); err != nil {
		return nil, 0, task.Refuse(err)
	}
	m.findReleased(id, task.Task{})
	request, err := m.Dir(id).Request()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, offset, nil
	}
	if err != nil || !isFleetJob(id, request) {
		return nil, 0, task.Refuse(errors.Join(err, errors.New("that is not a job of the fleet")))
	}
	var data bytes.Buffer
	log := home.LogFollower{Dir: m.Dir(id), Offset: max(0, offset), Limit: limit}
	err = log.CopyTo(&data)
	return data.Bytes(), log.Offset, err
}

func isFleetJob(id task.ID, request home.Request) bool {
	return request.Spec.On != "" && request.Spec.ID != id
}

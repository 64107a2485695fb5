package embedded

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"time"

	"go.temporal.io/server/common/rpc/encryption"
)

const certificateName = "temporal.rouse.invalid"

// identity is one self-signed certificate that both ends of every connection
// present and trust. Its key never leaves this process's memory.
type identity struct {
	certificate tls.Certificate
	trusted     *x509.CertPool
}

func newIdentity() (*identity, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		DNSNames:    []string{certificateName},
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
		// The key dies with the process; dates would only let a clock change lock us out.
		NotBefore: time.Unix(0, 0),
		NotAfter:  time.Date(9999, time.December, 31, 0, 0, 0, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(leaf)
	return &identity{tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private, Leaf: leaf}, trusted}, nil
}

// config serves either end of a connection.
func (id *identity) config() *tls.Config {
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{id.certificate},
		ServerName:   certificateName,
		RootCAs:      id.trusted,
		ClientCAs:    id.trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}
}

// The rest is the server's encryption.TLSConfigProvider.

func (id *identity) GetInternodeServerConfig() (*tls.Config, error) { return id.config(), nil }
func (id *identity) GetInternodeClientConfig() (*tls.Config, error) { return id.config(), nil }
func (id *identity) GetFrontendServerConfig() (*tls.Config, error)  { return id.config(), nil }
func (id *identity) GetFrontendClientConfig() (*tls.Config, error)  { return id.config(), nil }

func (*identity) GetRemoteClusterClientConfig(string) (*tls.Config, error) {
	return nil, errors.New("the embedded Temporal server joins no other cluster")
}

func (*identity) GetExpiringCerts(time.Duration) (expiring, expired encryption.CertExpirationMap, err error) {
	return nil, nil, nil
}

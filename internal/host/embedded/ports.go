package embedded

import (
	"net"
	"strconv"

	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/primitives"
)

const loopback = "127.0.0.1"

// ports are the server's three gRPC ports. It opens no others.
type ports struct{ frontend, history, matching int }

func freePorts() (ports, error) {
	var p ports
	for _, port := range []*int{&p.frontend, &p.history, &p.matching} {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(loopback)})
		if err != nil {
			return ports{}, err
		}
		defer listener.Close() // held until all three are picked, so that they differ
		*port = listener.Addr().(*net.TCPAddr).Port
	}
	return p, nil
}

// hosts replaces gossip membership, which opens more ports and, after a crash, waits for dead peers.
func (p ports) hosts() map[primitives.ServiceName]static.Hosts {
	return map[primitives.ServiceName]static.Hosts{
		primitives.FrontendService: static.SingleLocalHost(address(p.frontend)),
		primitives.HistoryService:  static.SingleLocalHost(address(p.history)),
		primitives.MatchingService: static.SingleLocalHost(address(p.matching)),
		// The server insists on an entry for this service even when it does not run.
		primitives.WorkerService: static.SingleLocalHost(address(p.frontend)),
	}
}

func address(port int) string { return net.JoinHostPort(loopback, strconv.Itoa(port)) }

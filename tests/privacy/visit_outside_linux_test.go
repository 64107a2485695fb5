//go:build outside

package privacy

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"go.temporal.io/api/common/v1"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// visitArg makes a copy of the test binary a visitor, which can be run as another user.
const visitArg = "visit"

// doors are the files, socket and ports of the test's own worker.
type doors struct {
	Files     []string
	Socket    string
	Addresses []string
	Task      string
}

// answers holds what each door said, by request.
type answers struct {
	Files, Socket map[string]string
	HTTP, GRPC    map[string]map[string]string
}

func init() {
	var d doors
	if len(os.Args) == 2 && os.Args[1] == visitArg && json.NewDecoder(os.Stdin).Decode(&d) == nil {
		_ = json.NewEncoder(os.Stdout).Encode(visit(d))
		os.Exit(0)
	}
}

func visit(d doors) answers {
	a := answers{Files: map[string]string{}, HTTP: map[string]map[string]string{}, GRPC: map[string]map[string]string{}}
	for _, name := range d.Files {
		file, err := os.Open(name)
		a.Files[name] = fmt.Sprint(err)
		_ = file.Close()
	}
	a.Socket = ask("unix", d.Socket, "rouse", "POST /v1/list")
	workflow := "/api/v1/namespaces/default/workflows/rouse-" + d.Task
	for _, address := range d.Addresses {
		a.HTTP[address] = ask("tcp", address, address, "GET /", "GET /metrics", "GET /healthz", "GET /debug/pprof/", "GET /rouse/",
			"GET "+workflow+"/history", "POST "+workflow+"/terminate", "POST /v1/list", "POST /v1/stop")
		a.GRPC[address] = map[string]string{
			"plain": terminate(address, d.Task, insecure.NewCredentials()),
			"TLS":   terminate(address, d.Task, credentials.NewTLS(&tls.Config{InsecureSkipVerify: true})),
		}
	}
	return a
}

func ask(network, address, host string, requests ...string) map[string]string {
	client := http.Client{Timeout: time.Minute, Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial(network, address) },
	}}
	said := map[string]string{}
	for _, line := range requests {
		method, path, _ := strings.Cut(line, " ")
		request, _ := http.NewRequest(method, "http://"+host+path, http.NoBody)
		response, err := client.Do(request)
		if err != nil {
			said[line] = "no answer: " + err.Error()
			continue
		}
		body, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		said[line] = fmt.Sprintf("%d %s", response.StatusCode, body)
	}
	return said
}

func terminate(address, id string, transport credentials.TransportCredentials) string {
	conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(transport))
	if err != nil {
		return err.Error()
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_, err = workflowservice.NewWorkflowServiceClient(conn).TerminateWorkflowExecution(ctx, &workflowservice.TerminateWorkflowExecutionRequest{
		Namespace: "default", WorkflowExecution: &common.WorkflowExecution{WorkflowId: "rouse-" + id},
	})
	return status.Code(err).String()
}

package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/rouse/rouse/internal/agent/agents"
	"github.com/rouse/rouse/internal/api"
	"github.com/rouse/rouse/internal/front/client"
	"github.com/rouse/rouse/internal/machine/home"
	"github.com/rouse/rouse/task"
)

const (
	// tasksExtension lets a call be answered with a handle, which the client polls
	// for the result. The SDK has no API for it, so its wire types are here.
	tasksExtension        = "io.modelcontextprotocol/tasks"
	codeMissingCapability = -32021
	// tasksProtocol is the first version of the protocol in which a result has a type. An older
	// client would take a handle for a result with no content. Versions are dates, and so sort as text.
	tasksProtocol = "2026-07-28"

	// pollInterval is well within the time for which the worker holds a wake back after a poll.
	pollInterval = 500 * time.Millisecond

	toldBefore = "This session has already been told that the job ended. If you have acted on that, nothing more is needed.\n"
)

// resultType tells a handle from a final answer.
type resultType string

const (
	handleResult resultType = "task"
	finalResult  resultType = "complete"
)

// handleStatus has no value for a job that failed: the extension keeps "failed" for faults of the protocol.
type handleStatus string

const (
	working   handleStatus = "working"
	completed handleStatus = "completed"
	cancelled handleStatus = "cancelled"
)

type answer struct {
	sdk.ResultBase
	Type resultType `json:"resultType"`
}

// handle is a task as the extension describes it.
type handle struct {
	answer
	ID        task.ID      `json:"taskId"`
	Status    handleStatus `json:"status"`
	Message   string       `json:"statusMessage,omitempty"`
	CreatedAt time.Time    `json:"createdAt"`
	UpdatedAt time.Time    `json:"lastUpdatedAt"`
	// TTL is always null, since a task is kept for as long as it is unread.
	TTL          *int64      `json:"ttlMs"`
	PollInterval int64       `json:"pollIntervalMs"`
	Result       *toolResult `json:"result,omitempty"`
}

type toolResult struct {
	Type    resultType    `json:"resultType"`
	Content []sdk.Content `json:"content"`
}

func handleOf(t task.Task) *handle {
	h := &handle{
		answer: answer{Type: finalResult}, ID: t.ID, Status: working,
		CreatedAt: t.CreatedAt, UpdatedAt: t.CreatedAt, PollInterval: pollInterval.Milliseconds(),
	}
	if !t.Settled() {
		return h
	}
	if h.UpdatedAt = t.Outcome.EndedAt; t.Outcome.Kind == task.Cancelled {
		h.Status, h.Message = cancelled, "The job was cancelled."
		return h
	}
	// This answer is the delivery, so it says nothing of the wake that it replaces.
	t.Wake = nil
	text := t.Account()
	if t.SessionHas {
		text = toldBefore + text
	}
	h.Status, h.Result = completed, &toolResult{Type: finalResult, Content: []sdk.Content{&sdk.TextContent{Text: text}}}
	return h
}

type handleParams struct {
	sdk.ParamsBase
	ID task.ID `json:"taskId"`
}

// handles serves the extension. The worker has all the state, so a new server answers for an old one's tasks.
type handles struct {
	worker client.Client
	// last holds the latest *handle of each task that is still being polled.
	last sync.Map
}

func serveHandles(server *sdk.Server, worker client.Client) error {
	h := &handles{worker: worker}
	server.AddReceivingMiddleware(h.intercept)
	return errors.Join(
		sdk.AddReceivingCustomMethod(server, "tasks/get", h.get),
		sdk.AddReceivingCustomMethod(server, "tasks/cancel", h.cancel),
		sdk.AddReceivingCustomMethod(server, "tasks/update", h.update),
	)
}

// handleSlot is where a tool may leave a handle, to be sent in place of its text.
// A call's context has one only if the client takes handles.
type handleSlot struct {
	handle *handle
	client *sdk.Implementation
}

type handleSlotKey struct{}

func (h *handles) intercept(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		slot := new(handleSlot)
		if from, ok := request.(fromClient); ok && takesHandles(from) {
			slot.client = from.ClientInfo()
			ctx = context.WithValue(ctx, handleSlotKey{}, slot)
		} else if _, needed := request.GetParams().(*handleParams); needed {
			return nil, &jsonrpc.Error{
				Code: codeMissingCapability, Message: method + " needs the client to declare the extension " + tasksExtension + ", on protocol " + tasksProtocol + " or later",
				Data: json.RawMessage(`{"requiredCapabilities":{"extensions":{"` + tasksExtension + `":{}}}}`),
			}
		}
		result, err := next(ctx, method, request)
		if err != nil || slot.handle == nil {
			return result, err
		}
		h.last.Store(slot.handle.ID, slot.handle)
		created := *slot.handle
		created.Type = handleResult
		return &created, nil
	}
}

// fromClient is what a request says of its sender.
type fromClient interface {
	ClientInfo() *sdk.Implementation
	ClientCapabilities() *sdk.ClientCapabilities
	ProtocolVersion() string
}

func takesHandles(from fromClient) bool {
	capabilities := from.ClientCapabilities()
	return from.ProtocolVersion() >= tasksProtocol && capabilities != nil && capabilities.Extensions[tasksExtension] != nil
}

func (p *handleParams) request() api.TaskRequest {
	if p == nil {
		return api.TaskRequest{}
	}
	return api.TaskRequest{ID: string(p.ID)}
}

func (h *handles) get(ctx context.Context, _ *sdk.ServerSession, params *handleParams) (*handle, error) {
	request := params.request()
	if slot, ok := ctx.Value(handleSlotKey{}).(*handleSlot); ok && slot.client != nil {
		// After a /clear, the session that gets the result is not the one that asked.
		request.Reader = h.worker.Session("", agents.DetectMCP(slot.client.Name, nil, h.worker.Env))
	}
	t, err := api.Poll.Call(ctx, h.worker.IfRunning(), request)
	if err != nil {
		// Polling must not undo `starter daemon stop`. The job's end starts a worker anyway.
		if last, known := h.last.Load(task.ID(request.ID)); known && errors.Is(err, client.ErrNotRunning) && h.isRunning(task.ID(request.ID)) {
			same := *last.(*handle)
			return &same, nil
		}
		if t, err = api.Poll.Call(ctx, h.worker, request); err != nil {
			return nil, protocolError(err)
		}
	}
	if t.Settled() {
		h.last.Delete(t.ID)
	} else {
		h.last.Store(t.ID, handleOf(t))
	}
	return handleOf(t), nil
}

func (h *handles) isRunning(id task.ID) bool {
	dir := h.worker.Home.Task(id)
	return dir.Has(home.LaunchClaim) && !dir.Has(home.ExitFile)
}

func (h *handles) cancel(ctx context.Context, _ *sdk.ServerSession, params *handleParams) (*answer, error) {
	// The poll refuses a task that was not started as a handle.
	t, err := api.Poll.Call(ctx, h.worker, params.request())
	if err == nil {
		h.last.Delete(t.ID)
		_, err = api.Cancel.Call(ctx, h.worker, api.TaskRequest{ID: string(t.ID), Reader: t.Session})
	}
	return &answer{Type: finalResult}, protocolError(err)
}

// update has nothing to take, since a job never asks its client for input.
func (h *handles) update(ctx context.Context, _ *sdk.ServerSession, params *handleParams) (*answer, error) {
	_, err := api.Get.Call(ctx, h.worker, api.GetRequest{TaskRequest: params.request(), Peek: true})
	return &answer{Type: finalResult}, protocolError(err)
}

func protocolError(err error) error {
	if err == nil {
		return nil
	}
	if code := api.ErrorOf(err).Code; code == api.NotFound || code == api.Refused {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: err.Error()}
	}
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: err.Error()}
}

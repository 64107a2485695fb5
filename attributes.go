package rouse

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/operatorservice/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"

	"github.com/rouse/rouse/task"
)

// AddSearchAttributes gives a namespace those of task.SearchAttributes that it
// lacks. A server takes some seconds to start using them. Temporal Cloud takes them only through its own tools.
func AddSearchAttributes(ctx context.Context, connection client.Client, namespace string) error {
	wanted := map[string]enums.IndexedValueType{}
	for name, kind := range task.SearchAttributes {
		wanted[string(name)], _ = enums.IndexedValueTypeFromString(kind)
	}
	_, err := connection.OperatorService().AddSearchAttributes(ctx, &operatorservice.AddSearchAttributesRequest{Namespace: namespace, SearchAttributes: wanted})
	if err != nil {
		return fmt.Errorf("add Rouse's search attributes to the namespace %s: %w", namespace, err)
	}
	return nil
}

// checkSearchAttributes keeps a worker from starting whose every workflow the
// server would refuse. It asks by a query, which needs no operator's rights.
func checkSearchAttributes(ctx context.Context, connection client.Client) error {
	var conditions []string
	for _, name := range slices.Sorted(maps.Keys(task.SearchAttributes)) {
		conditions = append(conditions, string(name)+" IS NULL")
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	_, err := connection.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{Query: "WorkflowId = 'rouse' AND " + strings.Join(conditions, " AND ")})
	if _, refused := errors.AsType[*serviceerror.InvalidArgument](err); refused {
		return fmt.Errorf("rouse: the namespace lacks Rouse's search attributes: call AddSearchAttributes, or unset Host.SearchAttributes: %w", err)
	}
	return nil
}

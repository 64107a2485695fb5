package embedded

import (
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	dc "go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/primitives"
)

const clusterName = "active"

// The worker service is left out: it runs batch jobs, schedules and scanners, and polls all day.
var services = []string{
	string(primitives.FrontendService),
	string(primitives.HistoryService),
	string(primitives.MatchingService),
}

// staticConfig names no HTTP, metrics or pprof port, so none is opened.
func staticConfig(s store, p ports) *config.Config {
	listenOn := func(port int) config.Service {
		return config.Service{RPC: config.RPC{GRPCPort: port, BindOnIP: loopback}}
	}
	return &config.Config{
		Persistence: config.Persistence{
			DefaultStore:     executions.name,
			VisibilityStore:  visibility.name,
			NumHistoryShards: 1,
			DataStores: map[string]config.DataStore{
				executions.name: {SQL: s.connection(executions)},
				visibility.name: {SQL: s.connection(visibility)},
			},
		},
		ClusterMetadata: &cluster.Config{
			FailoverVersionIncrement: 10,
			MasterClusterName:        clusterName,
			CurrentClusterName:       clusterName,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: address(p.frontend)},
			},
		},
		DCRedirectionPolicy: config.DCRedirectionPolicy{Policy: "noop"},
		Services: map[string]config.Service{
			string(primitives.FrontendService): listenOn(p.frontend),
			string(primitives.HistoryService):  listenOn(p.history),
			string(primitives.MatchingService): listenOn(p.matching),
		},
	}
}

// unthrottled is a rate, per second, far above what one SQLite file can serve.
const unthrottled = 100_000

func dynamicConfig() dc.StaticClient {
	return dc.StaticClient{
		dc.EnableServerVersionCheck.Key(): false, // it reports usage to temporal.io
		// A long spell of full disk would otherwise set internal tasks aside for good.
		dc.HistoryTaskDLQEnabled.Key(): false,

		// Nothing here stores payloads elsewhere, and counting them walks every event.
		dc.ExternalPayloadsEnabled.Key(): false,

		dc.EnableEagerWorkflowStart.Key():            true,
		dc.EnableActivityEagerExecution.Key():        true,
		dc.MatchingNumTaskqueueReadPartitions.Key():  1,
		dc.MatchingNumTaskqueueWritePartitions.Key(): 1,

		// The default of 20 puts up to 50 ms before each step.
		dc.TransferProcessorMaxPollRPS.Key(): unthrottled,

		// Each new step looks through all those that have not been acknowledged. At
		// the default of 30 s, those of a burst pile up, and take a tenth of the time.
		dc.TransferProcessorUpdateAckInterval.Key(): 2 * time.Second,

		// One connection serves each file, so the default of 512 goroutines a queue only waits in line.
		dc.TransferProcessorSchedulerWorkerCount.Key():    32,
		dc.TimerProcessorSchedulerWorkerCount.Key():       16,
		dc.MemoryTimerProcessorSchedulerWorkerCount.Key(): 4,
		dc.VisibilityProcessorSchedulerWorkerCount.Key():  2,
		// Only the Web UI's list reads these rows, and they cost a sixth of a task's
		// time. In a burst they wait, so that notices do not.
		dc.VisibilityProcessorMaxPollRPS.Key(): 1,
		dc.VisibilityTaskBatchSize.Key():       24,
		// The one namespace never changes; by default it is reread every 2 s.
		dc.NamespaceCacheRefreshInterval.Key(): time.Minute,
		// Otherwise finished workflows stay in memory until there are 128,000,
		// at 40 KB each. The size must stay above the number of calls in flight.
		dc.HistoryCacheHostLevelMaxSize.Key(): 2048,
		dc.HistoryCacheTTL.Key():              10 * time.Minute,
		dc.HistoryCacheBackgroundEvict.Key(): dc.CacheBackgroundEvictSettings{
			Enabled: true, LoopInterval: time.Minute, MaxEntryPerCall: 1024,
		},

		dc.FrontendRPS.Key():                                  unthrottled,
		dc.FrontendMaxNamespaceRPSPerInstance.Key():           unthrottled,
		dc.FrontendMaxNamespaceVisibilityRPSPerInstance.Key(): unthrottled,
		dc.FrontendPersistenceMaxQPS.Key():                    unthrottled,
		dc.HistoryRPS.Key():                                   unthrottled,
		dc.HistoryPersistenceMaxQPS.Key():                     unthrottled,
		dc.MatchingRPS.Key():                                  unthrottled,
		dc.MatchingPersistenceMaxQPS.Key():                    unthrottled,

		dc.AdminMatchingNamespaceTaskqueueToPartitionDispatchRate.Key(): float64(unthrottled),
		// Counts calls in flight, such as waits for a workflow's result.
		dc.FrontendMaxConcurrentLongRunningRequestsPerInstance.Key(): unthrottled,
	}
}

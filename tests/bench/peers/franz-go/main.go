// franz-go as a plain client. It keeps order by giving each partition of a poll to one goroutine.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sys/unix"
)

// The fetch sizes are those of the bare loop and the Java peers.
const (
	partitionBytes = 1 << 20
	fetchBytes     = 4 << 20
	fetchWait      = 10 * time.Millisecond
	gcPercent      = 400
)

func main() {
	log.SetFlags(0)
	if slices.Equal(os.Args[1:], []string{"--describe"}) {
		describe()
		return
	}
	debug.SetGCPercent(gcPercent)
	load := parse(os.Args[1:])
	for i := range load.rounds {
		(&round{workload: load}).run(fmt.Sprint(load.group, "-", i))
	}
}

func describe() {
	build, _ := debug.ReadBuildInfo()
	at := slices.IndexFunc(build.Deps, func(each *debug.Module) bool { return each.Path == "github.com/twmb/franz-go" })
	fmt.Printf("franz-go %s: a goroutine for each partition of a poll, autocommit, pooled records, "+
		"FetchMaxPartitionBytes=%d, FetchMaxBytes=%d, FetchMaxWait=%v, CRCs checked, no compression; %s GOGC=%d\n",
		build.Deps[at].Version, partitionBytes, fetchBytes, fetchWait, runtime.Version(), gcPercent)
}

// recordPool saves the allocation of a batch's records.
type recordPool struct{ sync.Pool }

func (pool *recordPool) PutRecords(records []kgo.Record) { pool.Put(&records) }

func (pool *recordPool) GetRecords(count int) []kgo.Record {
	if records, ok := pool.Get().(*[]kgo.Record); ok && cap(*records) >= count {
		return (*records)[:count]
	}
	return make([]kgo.Record, count)
}

// round is one timed pass over the topic.
type round struct {
	workload
	client             *kgo.Client
	handled, offsetSum atomic.Int64
}

func (r *round) run(group string) {
	r.connect(group)
	defer r.client.Close()
	fetches := r.poll()
	start, startCPU := time.Now(), cpuTime()
	for r.handleAll(fetches); r.handled.Load() < r.records; {
		r.handleAll(r.poll())
	}
	check(r.client.Flush(context.Background()))
	fmt.Printf(`{"seconds": %v, "cpu_seconds": %v, "records": %d, "offset_sum": %d}`+"\n",
		time.Since(start).Seconds(), (cpuTime() - startCPU).Seconds(), r.handled.Load(), r.offsetSum.Load())
	check(r.client.CommitUncommittedOffsets(context.Background()))
}

// The producer is idempotent, with acks=all, by default.
func (r *round) connect(group string) {
	var err error
	r.client, err = kgo.NewClient(
		kgo.SeedBrokers(strings.Split(r.brokers, ",")...),
		kgo.ConsumerGroup(group),
		kgo.ConsumeTopics(r.topic),
		kgo.FetchMaxPartitionBytes(partitionBytes),
		kgo.FetchMaxBytes(fetchBytes),
		kgo.FetchMaxWait(fetchWait),
		kgo.WithPools(&recordPool{}),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
	)
	check(err)
	request := kmsg.NewPtrMetadataRequest()
	request.Topics = []kmsg.MetadataRequestTopic{{Topic: &r.topic}}
	metadata, err := request.RequestWith(context.Background(), r.client)
	check(err)
	check(kerr.ErrorForCode(metadata.Topics[0].ErrorCode))
	if r.concurrency > len(metadata.Topics[0].Partitions) {
		refuse("more calls at once than there are partitions")
	}
}

func (r *round) poll() kgo.Fetches {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	fetches := r.client.PollFetches(ctx)
	if err := fetches.Err(); err != nil {
		log.Fatalf("stuck at %d of %d records: %v", r.handled.Load(), r.records, err)
	}
	return fetches
}

// handleAll waits for the handlers, since the next poll lets this one be committed. The client fetches meanwhile.
func (r *round) handleAll(fetches kgo.Fetches) {
	var running sync.WaitGroup
	slots := make(chan struct{}, r.concurrency)
	fetches.EachPartition(func(partition kgo.FetchTopicPartition) {
		slots <- struct{}{}
		running.Go(func() {
			r.handle(partition.Records)
			<-slots
		})
	})
	running.Wait()
}

func (r *round) handle(records []*kgo.Record) {
	var sum int64
	for _, record := range records {
		sum += record.Offset
		r.work(record.Offset)
		if r.emit != "" {
			r.client.Produce(context.Background(), &kgo.Record{Topic: r.emit, Key: record.Key, Value: record.Value},
				func(_ *kgo.Record, err error) { check(err) })
		}
		record.Recycle()
	}
	r.handled.Add(int64(len(records)))
	r.offsetSum.Add(sum)
}

func cpuTime() time.Duration { return clock(unix.CLOCK_PROCESS_CPUTIME_ID) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

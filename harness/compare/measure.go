package compare

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/zkhavoc/zkhavoc/history"
)

// tail is the probability left out on each side of a 95% interval.
const tail = 0.025

func measure(runs []*history.Result) history.Cell {
	cell := history.Cell{Runs: len(runs)}
	var blocked, throughput, acquire []float64
	for _, r := range runs {
		cell.OverlapRuns += min(r.Sales.Overlaps, 1)
		cell.LostUpdateRuns += min(r.Sales.Lost, 1)
		cell.LostUpdates += r.Sales.Lost
		cell.AckedUpdates += r.Sales.Acked
		blocked, acquire = append(blocked, r.Sales.BlockedS), append(acquire, r.Sales.AcquireS)
		throughput = append(throughput, float64(r.Sales.Acked)/r.DurationS)
	}
	cell.OverlapShare, cell.LostUpdateShare = share(cell.OverlapRuns, cell.Runs), share(cell.LostUpdateRuns, cell.Runs)
	cell.Blocked, cell.Throughput, cell.AcquireLatency = median(blocked), mean(throughput), mean(acquire)
	cell.BlockedS = cell.Blocked.Value
	return cell
}

// share has Clopper and Pearson's exact interval, which stays honest at 0 and n.
func share(k, n int) history.Estimate {
	e := history.Estimate{Value: float64(k) / float64(n), High: 1}
	if k > 0 {
		e.Low = distuv.Beta{Alpha: float64(k), Beta: float64(n - k + 1)}.Quantile(tail)
	}
	if k < n {
		e.High = distuv.Beta{Alpha: float64(k + 1), Beta: float64(n - k)}.Quantile(1 - tail)
	}
	return e
}

// mean has Student's interval, cut off at 0. One sample gives none.
func mean(samples []float64) history.Estimate {
	value, deviation := stat.MeanStdDev(samples, nil)
	margin, n := 0.0, float64(len(samples))
	if n > 1 {
		margin = distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(1-tail) * stat.StdErr(deviation, n)
	}
	return history.Estimate{Value: value, Low: math.Max(0, value-margin), High: value + margin}
}

// median has the interval between two of the samples, which assumes nothing of
// their distribution. Under six samples it is their whole range, and less than 95%.
func median(samples []float64) history.Estimate {
	slices.Sort(samples)
	n, outside := len(samples), 0
	for below := (distuv.Binomial{N: float64(n), P: 0.5}); below.CDF(float64(outside+1)) <= tail; {
		outside++
	}
	return history.Estimate{Value: (samples[(n-1)/2] + samples[n/2]) / 2, Low: samples[outside], High: samples[n-1-outside]}
}

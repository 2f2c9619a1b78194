-- Ends wrk's output with one line of exact figures; its own summary rounds them.
function done(summary, latency)
    local errors = summary.errors
    print(summary.requests, summary.bytes, summary.duration, latency:percentile(50),
          latency:percentile(99),
          errors.connect + errors.read + errors.write + errors.status + errors.timeout)
end

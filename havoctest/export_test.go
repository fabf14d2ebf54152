package havoctest

// Try is Run that returns what Run would report.
var Try = try

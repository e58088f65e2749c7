package forecaster

// MeanOfQuantile is what a total starts from, before its corrections.
func (c *Forecast) MeanOfQuantile(fromMs, toMs int64, level float64) float64 {
	from := c.place(fromMs)
	return c.bounded(c.follow(from, level, widestCellMs).means(from, c.place(toMs)).other)
}

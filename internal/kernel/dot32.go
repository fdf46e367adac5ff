package kernel

// Dot32 returns Σ x[i]·y[i] over the indices of x, summed in float32. It is plain Go on every path.
func Dot32(x, y []float32) float32 {
	y = y[:len(x)]
	var a, b, c, d float32
	for len(x) >= 8 && len(y) >= 8 {
		a += x[0]*y[0] + x[4]*y[4]
		b += x[1]*y[1] + x[5]*y[5]
		c += x[2]*y[2] + x[6]*y[6]
		d += x[3]*y[3] + x[7]*y[7]
		x, y = x[8:], y[8:]
	}
	for i, value := range x {
		a += value * y[i]
	}
	return a + b + c + d
}

/* Elementary functions on vectors, within a few units in the last place. They are sgec's own, so that they give the
 * same bits on every machine. NaN, infinities and arguments outside the domain stay on the vector path, because evolved
 * programs are full of them. A lane never depends on its neighbours. */
#pragma once
#include "domains/table/exponentials.h"
#include "domains/table/trigonometry.h"

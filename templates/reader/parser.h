#pragma once
#include "reader/formulas.h"

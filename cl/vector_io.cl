/* Between the caller's vectors and the library's. A list that is NULL counts from 0. */

/* to[k] = from[list[k]] / divisor[k], where the divisors may be NULL. */
KERNEL take_listed(int count, global const int *list, global const double *from,
                   global const double *divisor, global double *to)
{
    size_t k = get_global_id(0);
    if (k < count)
        to[k] = from[list ? list[k] : k] / (divisor ? divisor[k] : 1);
}

/* to[list[k]] = keep to[list[k]] + from[k], where `from` may be NULL. What was not finite stays so,
 * whatever `keep` is. */
KERNEL put_listed(int count, global const int *list, global const double *from, double keep,
                  global double *to)
{
    size_t k = get_global_id(0);
    if (k >= count)
        return;
    to += list ? list[k] : k;
    *to = keep * *to + (from ? from[k] : 0);
}

# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""The few loops that NumPy cannot run in one pass. Each has a NumPy fallback at its caller.

Indexing is unchecked, so every loop checks sizes first and compares each value before it writes.
"""

from cpython.object cimport PyObject
from cpython.unicode cimport (
    PyUnicode_CheckExact,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_KIND,
)
from libc.stdint cimport INT64_MAX, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

ctypedef fused word:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

ctypedef fused score:
    float
    double
    int64_t

cdef enum:
    SLOT_BITS = 12
    SLOTS = 1 << SLOT_BITS


def count_pairs(
    const word[::1] first,
    const word[::1] second,
    uint64_t first_low,
    uint64_t second_low,
    int64_t[:, :, ::1] lanes,
):
    """Count each (first, second) pair into a grid. Returns False if a pair lies outside it.

    The grid's first cell is (first_low, second_low). `lanes` holds a power of two copies of the
    grid. Consecutive rows go to different copies, since a run of equal pairs would otherwise wait
    on one counter.
    """
    cdef Py_ssize_t i, size = first.shape[0]
    cdef uint64_t height = lanes.shape[1], width = lanes.shape[2], row, column
    cdef uint64_t last_lane = lanes.shape[0] - 1, cells = height * width
    cdef bint fits = True
    if second.shape[0] != size or not lanes.shape[0] or not cells or last_lane & (last_lane + 1):
        raise ValueError("sizes differ")
    cdef int64_t* counts = &lanes[0, 0, 0]
    with nogil:
        for i in range(size):
            row = <word>(first[i] - first_low)
            column = <word>(second[i] - second_low)
            if (row >= height) | (column >= width):
                fits = False
                break
            counts[(i & last_lane) * cells + row * width + column] += 1
    return fits


def against_rest(
    const int64_t[::1] rows,
    const int64_t[::1] columns,
    const int64_t[::1] counts,
    int64_t[:, ::1] out,
):
    """Write each class's one-versus-rest tp, fp, fn and tn to `out`, four rows of zeros.

    `rows`, `columns` and `counts` are the cells of a confusion matrix.
    """
    cdef Py_ssize_t i, size = counts.shape[0]
    cdef uint64_t classes = out.shape[1]
    cdef int64_t total = 0
    if rows.shape[0] != size or columns.shape[0] != size or out.shape[0] != 4:
        raise ValueError("sizes differ")
    for i in range(size):
        if <uint64_t>rows[i] >= classes or <uint64_t>columns[i] >= classes:
            raise ValueError("sizes differ")
        total += counts[i]
        if rows[i] == columns[i]:
            out[0, rows[i]] += counts[i]
        else:
            out[1, columns[i]] += counts[i]
            out[2, rows[i]] += counts[i]
    for i in range(out.shape[1]):
        out[3, i] = total - out[0, i] - out[1, i] - out[2, i]


def mark_one_of_two(const word[::1] codes, uint64_t marked, uint64_t other, uint8_t[::1] marks):
    """Mark the codes that equal `marked`. Returns False if a code is neither it nor `other`."""
    cdef Py_ssize_t i, size = codes.shape[0]
    cdef word one = <word>marked, two = <word>other
    cdef uint8_t is_one, stray = 0
    if marks.shape[0] != size:
        raise ValueError("sizes differ")
    with nogil:
        for i in range(size):
            is_one = codes[i] == one
            marks[i] = is_one
            stray |= (is_one | (codes[i] == two)) ^ 1
    return not stray


def select(const word[::1] values, const uint8_t[::1] marks, bint wanted, word[::1] out):
    """Fill `out` with the values whose mark is `wanted`. It does not branch on the marks."""
    cdef Py_ssize_t i = 0, filled = 0, size = values.shape[0], room = out.shape[0]
    if marks.shape[0] != size:
        raise ValueError("sizes differ")
    with nogil:
        while i < size and filled < room:
            out[filled] = values[i]
            filled += (marks[i] != 0) == wanted
            i += 1


def count_wins_twice(const score[::1] first, const score[::1] second):
    """Twice the Mann-Whitney U statistic of two ascending arrays (Mann and Whitney 1947).

    That is twice the pairs in which `first` is the higher, plus the tied pairs.
    """
    cdef Py_ssize_t i = 0, j = 0, equal, run
    cdef Py_ssize_t firsts = first.shape[0], seconds = second.shape[0]
    cdef uint64_t total = 0
    cdef bint is_below
    with nogil:
        while i < firsts and j < seconds:
            if first[i] == second[j]:
                equal, run = j + 1, i + 1
                while equal < seconds and second[equal] == first[i]:
                    equal += 1
                while run < firsts and first[run] == first[i]:
                    run += 1
                total += <uint64_t>(run - i) * (j + equal)
                i, j = run, equal
            else:
                is_below = first[i] < second[j]
                total += 2 * j * is_below
                i += is_below
                j += 1 - is_below
        total += <uint64_t>(firsts - i) * 2 * seconds
    return total


def weigh_wins(
    const score[::1] first,
    const double[::1] weights,
    const score[::1] second,
    const double[::1] other_weights,
):
    """The weighted shares of pairs in which `first` is above and below `second`.

    Both arrays are ascending, and a tie counts as half of each. Rounding leaves a common factor in
    the two shares, so the caller divides by their sum.
    """
    cdef Py_ssize_t i, j = 0, firsts = first.shape[0], seconds = second.shape[0]
    cdef long double total = 0, other_total = 0, below = 0, up_to = 0, wins = 0, losses = 0
    cdef double share, beaten
    if weights.shape[0] != firsts or other_weights.shape[0] != seconds:
        raise ValueError("sizes differ")
    with nogil:
        for i in range(firsts):
            total += weights[i]
        for i in range(seconds):
            other_total += other_weights[i]
        for i in range(firsts):
            if not i or first[i] != first[i - 1]:
                below = up_to
                while j < seconds and second[j] < first[i]:
                    below += other_weights[j]
                    j += 1
                up_to = below
                while j < seconds and second[j] == first[i]:
                    up_to += other_weights[j]
                    j += 1
            share = weights[i] / <double>total
            beaten = <double>(below / 2 + up_to / 2) / <double>other_total
            wins += share * beaten
            losses += share * (1 - beaten)
    return <double>wins, <double>losses


def pack_rows(const double[::1] scores, int row_bits, int64_t[::1] keys):
    """Write sort keys that hold each score's leading bits, and its row in the last `row_bits`."""
    cdef Py_ssize_t i, size = scores.shape[0]
    cdef int64_t bits
    if keys.shape[0] != size or not 0 <= row_bits < 63:
        raise ValueError("sizes differ")
    cdef int64_t leading = -(<int64_t>1 << row_bits)
    with nogil:
        for i in range(size):
            memcpy(&bits, &scores[i], 8)
            keys[i] = ((bits ^ INT64_MAX if bits < 0 else bits) & leading) | i


def unpack_rows(int64_t[::1] keys, int row_bits, uint8_t[::1] is_close):
    """Replace the sorted keys of `pack_rows` by their row numbers.

    `is_close` marks the keys that share their leading bits with a neighbour.
    """
    cdef Py_ssize_t i, size = keys.shape[0]
    cdef bint is_like_last = False, is_like_next
    if is_close.shape[0] != size or not 0 <= row_bits < 63:
        raise ValueError("sizes differ")
    cdef int64_t trailing = (<int64_t>1 << row_bits) - 1
    with nogil:
        for i in range(size):
            is_like_next = i + 1 < size and not (keys[i] ^ keys[i + 1]) & ~trailing
            is_close[i], is_like_last = is_like_last | is_like_next, is_like_next
            keys[i] &= trailing


def encode_hashes(
    const uint64_t[::1] hashes, uint64_t[:, ::1] slots, int64_t[::1] codes, int64_t[::1] first_rows
):
    """Encode hashes in order of first appearance, and return how many are distinct.

    It fills `codes`, and `first_rows` with the first row of each code. `slots` is an empty hash
    table: a power of two rows of zeros, each for a hash and its code plus 1. If it fills up, the
    result is -1.
    """
    cdef Py_ssize_t i, size = hashes.shape[0], found = 0
    cdef uint64_t slot, last = slots.shape[0] - 1
    if (codes.shape[0], first_rows.shape[0]) != (size, size):
        raise ValueError("sizes differ")
    if slots.shape[0] < 2 or slots.shape[1] != 2 or last & (last + 1):
        raise ValueError("sizes differ")
    with nogil:
        for i in range(size):
            slot = (hashes[i] * 0x9E3779B97F4A7C15ULL >> 24) & last
            while slots[slot, 1] and slots[slot, 0] != hashes[i]:
                slot = (slot + 1) & last
            if not slots[slot, 1]:
                if 3 * found >= 2 * <Py_ssize_t>last:
                    found = -1
                    break
                slots[slot, 0], slots[slot, 1], first_rows[found] = hashes[i], found + 1, i
                found += 1
            codes[i] = slots[slot, 1] - 1
    return found


def sum_precisions(const score[::1] positives, const score[::1] negatives):
    """The sum, over the positives, of the precision with the threshold at that one's score.

    Both arrays are ascending. Divided by the number of positives, this is average precision.
    """
    cdef Py_ssize_t i, below = 0, start = 0, ups = positives.shape[0], downs = negatives.shape[0]
    cdef long double total = 0
    with nogil:
        for i in range(ups):
            if positives[i] != positives[start]:
                start = i
            while below < downs and negatives[below] < positives[i]:
                below += 1
            total += <double>(ups - start) / (ups - start + downs - below)
    return <double>total


def area_moments(
    const score[::1] positives,
    const score[::1] negatives,
    double auc,
    double ap,
    double[:, ::1] each=None,
):
    """Sums of powers of the cases' influence on ROC AUC and average precision, for variances.

    Both arrays are ascending, and `auc` and `ap` are the two estimates. The first two results are
    the positives' and the negatives' sums of squared deviations of their placement values from the
    AUC (DeLong, DeLong and Clarke-Pearson 1988, Biometrics). The last two are the sums of the
    second and fourth powers of every case's influence on average precision.

    If `each` is given, its first row gets every case's influence on the AUC and its second row the
    influence on average precision, with the positives before the negatives.
    """
    cdef Py_ssize_t i = 0, j = 0, first, passed, ups = positives.shape[0], downs = negatives.shape[0]
    cdef double up_squares = 0, down_squares = 0, squares = 0, fourths = 0
    cdef double raised = 0, lowered = 0, run, tied, per_flag, precision, move, gap
    cdef bint wants_each = each is not None
    if not ups or not downs or wants_each and (each.shape[0], each.shape[1]) != (2, ups + downs):
        raise ValueError("sizes differ")
    cdef double per_up = 1.0 / ups, per_down = 1.0 / downs
    cdef double* out = &each[0, 0] if wants_each else NULL
    cdef double up_unit = (ups + downs) * per_up, down_unit = (ups + downs) * per_down
    with nogil:
        while True:
            # The negatives between two consecutive positives all have the same influence.
            passed = j
            while j < downs and (i == ups or negatives[j] < positives[i]):
                j += 1
            gap, move = (ups - i) * per_up - auc, lowered * lowered
            down_squares += (j - passed) * gap * gap
            squares += (j - passed) * move
            fourths += (j - passed) * move * move
            if wants_each:
                fill(out, ups + downs, ups + passed, ups + j, gap * down_unit, -lowered * up_unit)
            if i == ups:
                break
            first, passed, i = i, j, i + 1
            while i < ups and positives[i] == positives[first]:
                i += 1
            while j < downs and negatives[j] == positives[first]:
                j += 1
            run, tied, per_flag = i - first, j - passed, 1.0 / (ups - first + downs - passed)
            precision = (ups - first) * per_flag
            raised += run * per_flag * (1 - precision)
            lowered += run * per_flag * precision
            gap, move = (passed + tied / 2) * per_down - auc, precision - ap + raised
            up_squares += run * gap * gap
            if wants_each:
                fill(out, ups + downs, first, i, gap * up_unit, move * up_unit)
            gap = (ups - i + run / 2) * per_up - auc
            if wants_each:
                fill(out, ups + downs, ups + passed, ups + j, gap * down_unit, -lowered * up_unit)
            down_squares += tied * gap * gap
            squares += run * move * move + tied * lowered * lowered
            fourths += run * (move * move) * (move * move)
            fourths += tied * (lowered * lowered) * (lowered * lowered)
    move = up_unit * up_unit
    return up_squares, down_squares, squares * move, fourths * move * move


cdef inline void fill(
    double* rows, Py_ssize_t width, Py_ssize_t start, Py_ssize_t end, double upper, double lower
) noexcept nogil:
    """Set the columns from `start` up to `end` of a two-row array to `upper` and `lower`."""
    cdef Py_ssize_t at
    for at in range(start, end):
        rows[at], rows[width + at] = upper, lower


def merge_distinct(
    const score[::1] first,
    const score[::1] second,
    score[::1] distinct,
    int64_t[::1] first_places,
    int64_t[::1] second_places,
):
    """Merge two ascending arrays into their distinct values, and return how many there are.

    `first_places` and `second_places` get each item's position among the distinct values.
    """
    cdef Py_ssize_t i = 0, j = 0, found = 0, firsts = first.shape[0], seconds = second.shape[0]
    cdef bint is_first
    cdef score value, last = 0
    if (first_places.shape[0], second_places.shape[0]) != (firsts, seconds):
        raise ValueError("sizes differ")
    if distinct.shape[0] != firsts + seconds:
        raise ValueError("sizes differ")
    with nogil:
        while i < firsts or j < seconds:
            is_first = j == seconds or (i < firsts and first[i] <= second[j])
            value = first[i] if is_first else second[j]
            distinct[found] = value
            found += (found == 0) | (value != last)
            last = value
            if is_first:
                first_places[i] = found - 1
                i += 1
            else:
                second_places[j] = found - 1
                j += 1
    return found


cdef inline uint64_t slot_of(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    """Hash `size` bytes to a slot of a cache that has SLOTS entries."""
    cdef uint64_t mixed = size, piece
    cdef uint32_t head, tail
    cdef Py_ssize_t at = 0
    if size >= 8:
        while at < size:
            memcpy(&piece, data + min(at, size - 8), 8)  # the last piece overlaps the one before
            mixed = (mixed ^ piece) * 0x9E3779B97F4A7C15ULL
            mixed ^= mixed >> 32
            at += 8
    elif size >= 4:
        memcpy(&head, data, 4)
        memcpy(&tail, data + size - 4, 4)
        mixed ^= (<uint64_t>head << 32) | tail
    elif size:
        mixed ^= (data[0] << 8) | (data[size >> 1] << 16) | (<uint64_t>data[size - 1] << 24)
    return (mixed * 0x9E3779B97F4A7C15ULL) >> (64 - SLOT_BITS)


cdef inline bint is_same_text(object one, object other) noexcept:
    """Whether two Python strings are equal, by comparing their memory."""
    cdef Py_ssize_t length = PyUnicode_GET_LENGTH(one), kind = PyUnicode_KIND(one)
    if length != PyUnicode_GET_LENGTH(other) or kind != PyUnicode_KIND(other):
        return False
    return memcmp(PyUnicode_DATA(one), PyUnicode_DATA(other), length * kind) == 0


def encode_objects(list items, code_of, int32_t[::1] codes):
    """Write `code_of[item]` to `codes` for each item. A cache of recent items saves look-ups."""
    cdef Py_ssize_t i, size = codes.shape[0]
    cdef uint64_t slot
    cdef int32_t known[SLOTS]
    cdef list remembered = [remembered_nothing] * SLOTS
    cdef bint is_text
    for i in range(size):
        if i >= len(items):  # a look-up runs the items' own code, which could shorten the list
            raise ValueError("sizes differ")
        item = items[i]
        is_text = PyUnicode_CheckExact(item)
        if is_text:
            slot = slot_of(
                <uint8_t*>PyUnicode_DATA(item), PyUnicode_GET_LENGTH(item) * PyUnicode_KIND(item)
            )
        else:
            slot = (<size_t><PyObject*>item >> 5) % SLOTS
        seen = remembered[slot]
        if not (seen is item or is_text and PyUnicode_CheckExact(seen) and is_same_text(seen, item)):
            known[slot] = code_of[item]
            remembered[slot] = item
        codes[i] = known[slot]


cdef object remembered_nothing = object()


def find_twins(const uint8_t[:, ::1] rows, int64_t[::1] twins):
    """For each row of bytes, write to `twins` the number of an equal earlier row, or its own.

    Only a cache of recent rows is searched, so a repeated row may still get its own number.
    """
    cdef Py_ssize_t i, size = rows.shape[0], width = rows.shape[1]
    cdef uint64_t slot
    cdef int64_t earlier[SLOTS]
    if twins.shape[0] != size or not width:
        raise ValueError("sizes differ")
    with nogil:
        memset(earlier, 0, sizeof(earlier))
        for i in range(size):
            slot = slot_of(&rows[i, 0], width)
            if memcmp(&rows[i, 0], &rows[earlier[slot], 0], width):
                earlier[slot] = i
            twins[i] = earlier[slot]
